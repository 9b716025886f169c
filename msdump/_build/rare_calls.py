"""Leaves the last headers of kernel_operator.h out of the prelude of a text that names none of their calls."""

import re

# In the order in which they are included. A header is left out only together with those that follow it.
_OPTIONAL_HEADERS = ("uncommon_calls.h", "rare_calls.h")
# Almost every kernel names DataCopy. A call of the cube unit's form cannot compile without that form's struct.
_CALL = re.compile(r"void (\w+)\((?![^)]*DataCopyCO12DstParams)")
# A kernel cannot call what is in this namespace, whose functions have names as common as `sum`.
_PRIVATE_PART = re.compile(r'\nnamespace msdump_sim::library \{(?:\n(?!namespace |# \d+ ".*" [12]).*)*')
_WORD = re.compile(r"\w+")


def without_rare_calls(prelude: str, text: str) -> str:
    """Any overload of a name that the text has counts, since it could change which function is called.

    Without any other declaration the text can only fail to compile.
    """
    words = set(_WORD.findall(text))
    last_return = prelude.rfind('/kernel_operator.h" 2\n')
    start = end = prelude.rfind("\n", 0, last_return) + 1
    for header in reversed(_OPTIONAL_HEADERS):
        entering = f'/ascendc/{header}" 1\n'
        found = prelude.find(entering, 0, start)
        if found < 0 or not words.isdisjoint(_CALL.findall(_PRIVATE_PART.sub("", prelude[found:start]))):
            break
        start = found + len(entering)
    return prelude[:start] + prelude[end:]
