"""The files in configs/ load, and do what their comments say."""

import dataclasses
import sys

import pytest
import yaml

from msdump._config.load import load_settings
from msdump._config.settings import Settings
from msdump._mirror.binaries import function_named
from msdump._record.selection import is_selected
from support.workspace import REPOSITORY

CONFIGS = REPOSITORY / "configs"


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.name)
def test_only_the_reference_leaves_every_default(path):
    assert (load_settings(path) == Settings()) == (path.name == "reference.yaml")


def test_the_reference_has_every_key():
    def keys(mapping):
        return {key: keys(value) if isinstance(value, dict) else None for key, value in mapping.items()}

    assert keys(yaml.safe_load((CONFIGS / "reference.yaml").read_text())) == keys(dataclasses.asdict(Settings()))


def test_the_large_job_takes_the_forward_pass_of_two_ranks():
    select = load_settings(CONFIGS / "large-job.yaml").select
    operators = ("FlashAttentionScore", "FlashAttentionScoreGrad", "MatMulV2", "Add")
    chosen = [
        (operator, rank)
        for operator in operators
        for rank in (1, 2)
        if is_selected(select, function_named(None, f"{operator}_{'0' * 32}_1"), None, rank)
    ]
    assert chosen == [("FlashAttentionScore", 1), ("MatMulV2", 1)]


def test_one_kernel_types_the_add_example(work):
    app = REPOSITORY / "examples" / "add" / "app.py"
    work.msdump("sim", "cc", app.with_name("add.cpp"), "-o", "add.o")
    capture = work.run(sys.executable, app, flags=("--sim", "-c", CONFIGS / "one-kernel.yaml"))
    (launch,) = (launch for launch in capture.launches if launch.dumped)
    x, y, z = launch.args[:3]
    assert z.shape == (launch.tiling.fields["total"],)
    assert (z.after() == x.before() + y.before()).all()
