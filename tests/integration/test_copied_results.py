"""A copy of a replay's result, after the original has gone."""

import copy
import gc
import pickle

import pytest

import msdump

CONFIG = """
    kernels:
      double_in_place:
        args:
          - {name: x, dtype: float32, shape: [2]}
          - {name: count, dtype: int32}
"""


@pytest.fixture(scope="module")
def launch(shared_work):
    script = 'Device().launch("double_in_place", floats([1, 2]), 2)'
    return shared_work.capture(script, config=CONFIG).launches[0]


def test_a_deep_copy_keeps_the_tensors(launch):
    twin = copy.deepcopy(msdump.replay(launch))
    gc.collect()
    assert twin.after("x").tolist() == [2, 4]


def test_a_pickled_result_says_why_it_has_no_tensors(launch, tmp_path):
    result = msdump.replay(launch)
    twin = pickle.loads(pickle.dumps(result))
    assert twin.after("x").tolist() == [2, 4]
    del result
    gc.collect()
    assert (twin.verdict, twin.launch) == ("identical", launch)
    with pytest.raises(msdump.MsdumpError, match="a pickled result does not carry them"):
        twin.after("x")
    with pytest.raises(msdump.MsdumpError, match="a pickled result does not carry them"):
        twin.save(tmp_path)
