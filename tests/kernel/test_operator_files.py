"""The files that list an operator's binaries: configs, the binary index, msopgen's definition and TBE sidecars."""

import json

import pytest

from msdump._errors import MsdumpError
from msdump._kernel.catalog import Catalog
from msdump._kernel.elf import KernelFile
from msdump._kernel.survey import survey_file

BINARY = "norm_all_bf16_high_precision"
KERNEL = f"{BINARY}_20"


def tensor(name, dtype="bfloat16", kind="required", **more):
    return {"name": name, "index": 0, "dtype": dtype, "format": "ND", "paramType": kind, "shape": [-2], **more}


INTERFACE = {"inputs": [tensor("x")], "outputs": [tensor("y")]}
KEY = "RowNorm/d=0,p=0/27,2/27,2"
INDEX = {
    "RowNorm": {
        "params": {"inputs": [{"name": "x"}, {"name": "bias", "paramType": "optional"}], "outputs": [{"name": "y"}]},
        "binaryList": [{"coreType": 2, "simplifiedKey": [KEY], "binPath": f"ascend910b/row_norm/{BINARY}.o"}],
    }
}
PLACE = {"binInfo": {"jsonFilePath": f"ascend910b/row_norm/{BINARY}.json"}}
SOURCE_CONFIG = {"op_type": "RowNorm", "op_list": [{"bin_filename": "norm_all_bf16", **INTERFACE}]}
DEFINITION = {
    "op": "AddCustom",
    "input_desc": [
        {"name": name, "param_type": "required", "format": ["ND"], "type": ["fp16", "float"]} for name in "xy"
    ],
    "output_desc": [{"name": "z", "format": "nd", "type": ["fp16", "float"]}],
}


def write(folder, files):
    for name, document in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(document))
    return folder


def entries(folder, document):
    return survey_file(write(folder, {"file.json": document}) / "file.json").entries


def listed(slots):
    return [slot.role if slot.name is None else f"{slot.name} {slot.dtype}" for slot in slots]


def slots_in(folder, kernel=KERNEL, soc=None):
    return Catalog([folder]).slots(KernelFile({}, takes_sync_address_as_global=False), kernel, "", b"", soc)


def test_the_binary_index_gives_operators_names_and_the_types_in_its_keys(tmp_path):
    [entry] = entries(tmp_path, INDEX)
    assert (entry.name, entry.operator) == (BINARY, "RowNorm")
    assert listed(entry.arguments)[:3] == ["x bfloat16", "bias None", "y bfloat16"]
    own_key = json.loads(json.dumps(INDEX).replace("27,2/27,2", "diy,2/2,2/27,27"))
    assert listed(entries(tmp_path, own_key)[0].arguments)[:3] == ["x None", "bias None", "y None"]
    [older] = entries(tmp_path, {"RowNorm": {"binaryList": INDEX["RowNorm"]["binaryList"]}})
    assert (older.operator, older.arguments) == ("RowNorm", None)


def test_an_installed_config_is_listed_and_filtered_by_its_operator(work):
    by_width = INTERFACE | {"inputs": [tensor("x", dtype_match_mode="DtypeByte")]}
    write(work.folder, {"row_norm.json": {"binList": [by_width | PLACE | {"simplifiedKey": [KEY]}]}})
    listing = work.msdump("kernel", "row_norm.json", "--kernel", "RowNorm")
    assert BINARY in listing
    assert "also serves int16 / uint16 / float16" in listing


def test_a_definition_for_msopgen_gives_the_names_that_its_build_gives(tmp_path):
    half, single = entries(tmp_path, [DEFINITION])
    assert "AddCustom_1e04ee05ab491cc5ae9c3d5c9ee8950b" in (half.name, half.older_name)
    assert listed(single.arguments)[:3] == ["x float32", "y float32", "z float32"]
    assert entries(tmp_path, DEFINITION) == [half, single]
    assert slots_in(write(tmp_path, {"add_custom.json": [DEFINITION]}), f"{single.name}_1") == single.arguments


def test_a_definition_with_a_mistake_names_the_tensor(tmp_path):
    uneven = DEFINITION | {"output_desc": [{"name": "z", "type": ["fp16", "float", "int32"]}]}
    with pytest.raises(MsdumpError, match="x of AddCustom lists 2 values under `type`: give one, or 3"):
        entries(tmp_path, [uneven])
    with pytest.raises(MsdumpError, match="z of AddCustom has 'ND;' under `format`"):
        entries(tmp_path, DEFINITION | {"output_desc": [{"name": "z", "type": "fp16", "format": "ND;"}]})


def test_a_tbe_kernel_has_a_slot_for_each_tensor_of_a_list_and_may_have_no_workspace(tmp_path):
    support = {"inputs": [[tensor("x", "int32", "dynamic")] * 2, None], "outputs": [tensor("y", "int32")]}
    sidecar = {"kernelName": "sum__kernel0", "compileInfo": {"_pattern": "ElemWise"}, "supportInfo": support}
    expected = ["x0 int32", "x1 int32", "y int32", "tiling"]
    assert listed(entries(tmp_path, sidecar)[0].arguments) == expected
    assert listed(slots_in(write(tmp_path, {"sum.json": sidecar}), "sum__kernel0")) == expected
    folded = sidecar | {"dynamicParamMode": "folded_with_desc", "workspace": {"size": [-1, -1]}}
    assert listed(entries(tmp_path, folded)[0].arguments) == ["x int32", "y int32", "workspace", "workspace", "tiling"]


@pytest.mark.parametrize(
    "files",
    [
        {"config/ascend910b/ops_nn/binary_info_config.json": INDEX},
        {"config/ascend910b/row_norm_binary.json": SOURCE_CONFIG},
        {"config/norm.json": {"binList": [INTERFACE | PLACE | {"simplifiedKey": KEY}]}},
        {f"any/{BINARY}.json": {"kernelName": BINARY, "supportInfo": {"simplifiedKey": [KEY]}}},
        {
            f"norm_impl/{BINARY}.json": {"kernelName": BINARY},
            "aic-ops-info.json": {"RowNorm": {"input0": {"name": "x"}, "opFile": {"value": "norm_impl"}}},
        },
    ],
    ids=["binary index", "source config", "installed config", "sidecar", "folder and op-info"],
)
def test_the_operator_is_looked_up(tmp_path, files):
    catalog = Catalog([write(tmp_path, files | {"damaged/binary_info_config.json": [1]})])
    assert catalog.operator_of(KERNEL, b"") == "RowNorm"
    assert catalog.operator_of("norm_all_fp16_20", b"") is None


def test_one_name_with_other_types_on_another_chip_gives_that_chips_types_or_none(tmp_path):
    other = json.loads(json.dumps(SOURCE_CONFIG).replace("bfloat16", "float32"))
    write(tmp_path, {"ascend910/row_norm_binary.json": other, "ascend910b/row_norm_binary.json": SOURCE_CONFIG})
    assert [slots_in(tmp_path, soc=soc)[0].dtype for soc in ("Ascend910B3", "Ascend910A")] == ["bfloat16", "float32"]
    assert slots_in(tmp_path, soc="Ascend950PR_9599") is None
