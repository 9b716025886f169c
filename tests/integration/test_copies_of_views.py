"""Copies of a replay's result and of a context, and views that are given where they do not belong."""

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


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_change_to_a_copied_context_leaves_the_original_alone(launch, copied):
    context = launch.args_context()
    context.update("x[0]", 5)
    twin = copied(context)
    twin.update("x[1]", 7)
    assert [each.flatten()[0].before().tolist() for each in (context, twin)] == [[5, 2], [5, 7]]


def test_replay_all_refuses_a_context(launch):
    with pytest.raises(msdump.MsdumpError, match="give a context to `replay`"):
        list(msdump.replay_all([launch.args_context()]))
