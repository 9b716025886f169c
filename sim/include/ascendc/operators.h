// Operators on whole tensors: `dst = a + b` and `bits = a < b`. Nothing runs until the assignment.
#pragma once

#include "arithmetic.h"
#include "bitwise.h"
#include "compare.h"

namespace AscendC {

#define MSDUMP_OPERATOR(symbol, ...)                                                            \
    template <typename Element>                                                                 \
    auto operator symbol(const LocalTensor<Element>& left, const LocalTensor<Element>& right) { \
        const auto assign = [left, right](const auto& dst) { __VA_ARGS__; };                    \
        return msdump_sim::TensorExpression<decltype(assign)>{assign};                          \
    }

MSDUMP_OPERATOR(+, Add(dst, left, right, dst.GetSize()))
MSDUMP_OPERATOR(-, Sub(dst, left, right, dst.GetSize()))
MSDUMP_OPERATOR(*, Mul(dst, left, right, dst.GetSize()))
MSDUMP_OPERATOR(/, Div(dst, left, right, dst.GetSize()))
MSDUMP_OPERATOR(&, And(dst, left, right, dst.GetSize()))
MSDUMP_OPERATOR(|, Or(dst, left, right, dst.GetSize()))
MSDUMP_OPERATOR(<, Compare(dst, left, right, CMPMODE::LT, left.GetSize()))
MSDUMP_OPERATOR(>, Compare(dst, left, right, CMPMODE::GT, left.GetSize()))
MSDUMP_OPERATOR(==, Compare(dst, left, right, CMPMODE::EQ, left.GetSize()))
MSDUMP_OPERATOR(<=, Compare(dst, left, right, CMPMODE::LE, left.GetSize()))
MSDUMP_OPERATOR(>=, Compare(dst, left, right, CMPMODE::GE, left.GetSize()))
MSDUMP_OPERATOR(!=, Compare(dst, left, right, CMPMODE::NE, left.GetSize()))

#undef MSDUMP_OPERATOR

}  // namespace AscendC
