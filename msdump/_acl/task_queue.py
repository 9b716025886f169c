"""The functions through which torch_npu's operators enter its task queue. Their calls are not journalled."""

from msdump._acl.vocabulary import Call, Meaning, Parameter

# A `const std::string&` in each of libstdc++'s two ABIs, and a `std::function<int()>`.
_NAMES = ("RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "RKSs")
_TASK = "St8functionIFivEE"


def _member(name: str, first: str, *signatures: str) -> Call:
    symbols = tuple(f"_ZN6at_npu6native9OpCommand{len(name)}{name}E{signature}" for signature in signatures)
    return Call(f"OpCommand::{name}", Meaning.QUEUE_TASK, (Parameter(first), Parameter("task")), symbols)


# A task that is passed by value travels as its address too.
QUEUE_CALLS = (
    _member("RunOpApi", "name", *(f"{name}{_TASK}b" for name in _NAMES)),
    _member("RunOpApiV2", "name", *(f"{name}RK{_TASK}b" for name in _NAMES)),
    _member("RunOpApiV3", "name", *(f"{name}RK{_TASK}bPN7c10_npu9NPUStreamE" for name in _NAMES)),
    _member("SetCustomHandler", "command", _TASK),
)
