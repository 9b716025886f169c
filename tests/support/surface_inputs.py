"""The captures and files from which `support.surface` gets an example of each JSON field."""

import json
import shutil

from support.captures import VERSION_1, blob_of, flip, read_lines, write_lines

# A table of pointers, a graph with times, and a launch that fails.
LIVE = """
    from graph_steps import graph_with_group
    device, x = Device(), floats([1, 2, 3, 4])
    device.launch("nothing", upload(words(x, floats([5]))))
    graph, _ = graph_with_group(device, x)
    fetch("aclmdlRIExecuteAsync", graph, device.stream)
    device.sync()
    device.launch("crash", x)
    device.sync()
"""
MODEL = """
    def wrong(x, z):
        z[:], x[0] = 7, 0
"""
KERNEL = """
    __global__ void scale(GM_ADDR x, GM_ADDR z, GM_ADDR tiling) {
        using namespace AscendC;
        TPipe pipe;
        TBuf<TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, 32);
        auto local = buffer.Get<float>();
        GlobalTensor<float> in, out;
        in.SetGlobalBuffer((__gm__ float*)x);
        out.SetGlobalBuffer((__gm__ float*)z);
        DataCopyPad(local, in, DataCopyExtParams{1, 16, 0, 0, 0}, DataCopyPadExtParams<float>{});
        Muls(local, local, FACTOR, 4);
        DataCopyPad(out, local, DataCopyExtParams{1, 16, 0, 0, 0});
    }
"""
TENSOR = {"name": "x", "index": 0, "dtype": "float16", "format": "ND", "paramType": "required", "shape": [-2]}
SIDECAR = {
    "kernelName": "Scale_0123456789abcdef0123456789abcdef",
    "coreType": "VectorCore",
    "magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC",
    "opParaSize": 16,
    "workspace": {"num": 1, "size": [-1], "type": [0]},
    "kernelList": [{"kernelName": "Scale_0123456789abcdef0123456789abcdef_1"}],
    "supportInfo": {"inputs": [TENSOR], "outputs": [TENSOR | {"name": "y"}]},
}


def prepare(work):
    for name in ("v1", "damaged", "changed"):
        shutil.copytree(VERSION_1, work.folder / name)
    records = read_lines(VERSION_1)
    flip(blob_of(work.folder / "damaged", records[0]["dump"]["regions"][0]["before"]), 0)
    # The second launch gets another input, which the first launch wrote.
    records[1]["dump"]["regions"][0]["before"] = records[0]["dump"]["regions"][0]["before"]
    write_lines(work.folder / "changed", records)
    work.capture(LIVE, "--profile").path.rename(work.folder / "live")
    work.write("model.py", MODEL)
    work.write("wrong.cpp", KERNEL.replace("FACTOR", "2.0f"))
    work.write("right.cpp", KERNEL.replace("FACTOR", "3.0f"))
    work.write("sidecar.json", json.dumps(SIDECAR))
    shutil.copy(work.env["TOOLBOX"], work.folder / "toolbox.o")
