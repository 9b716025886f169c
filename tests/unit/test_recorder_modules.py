"""A module of the recorder is a header with the source file of the same name."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

from support.workspace import REPOSITORY


def test_includes_form_no_cycle():
    uses = defaultdict(set)
    for path in (REPOSITORY / "hooks" / "recorder").glob("*.[ch]"):
        uses[path.stem] |= set(re.findall(r'^#include "(\w+)\.h"', path.read_text(), re.MULTILINE)) - {path.stem}
    order = list(TopologicalSorter(uses).static_order())
    assert order.index("protocol") < order.index("journal") < order.index("dispatch")
