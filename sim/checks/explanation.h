// Walks back from one value, and writes what msdump/_replay/inside/why.py reads.
#pragma once

#include <string>

#include "checks/settings.h"
#include "checks/value_graph.h"

namespace sim {

// A line for each value holds, between tabs: its role, depth, origin, block, site, space, address in bits and
// type, its actual and its shadow value, and how many sources are left out. After a zero byte comes
// the value's ancestry in binary, for msdump/_replay/inside/ancestry.py.
std::string explain(const ValueGraph& graph, ValueId root, const Question& question);

}  // namespace sim
