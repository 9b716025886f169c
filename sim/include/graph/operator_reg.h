// REG_OP declares an operator to the graph compiler. Tiling code may include such a declaration and has no
// use for it, so it is dropped. Code that builds a graph from it does not compile.
#pragma once

#include "operator.h"

namespace msdump_sim {

struct DroppedPrototype {
    constexpr DroppedPrototype dropped() const { return *this; }
};

}  // namespace msdump_sim

#define REG_OP(Type) \
    [[maybe_unused]] constexpr auto msdump_prototype_##Type = ::msdump_sim::DroppedPrototype()
#define INPUT(...) dropped()
#define OPTIONAL_INPUT(...) dropped()
#define DYNAMIC_INPUT(...) dropped()
#define OUTPUT(...) dropped()
#define DYNAMIC_OUTPUT(...) dropped()
#define ATTR(...) dropped()
#define REQUIRED_ATTR(...) dropped()
#define DATATYPE(...) dropped()
#define OP_END_FACTORY_REG(Type) dropped();
