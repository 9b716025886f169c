// What the aclrt layer adds to the rt layer: its own refusal of bad parameters, and its own error lines.
#pragma once

#include "runtime/acl/calls.h"
#include "runtime/core/messages.h"
#include "runtime/rt.h"

namespace sim {

inline aclError refuse(const char* impl, const char* expectation) {
    add_message("%s: expected %s", impl, expectation);
    return ACL_ERROR_INVALID_PARAM;
}

inline aclError relay(const char* impl, rtError_t status) {
    if (status != RT_ERROR_NONE) add_message("%s failed with %d", impl, status);
    return status;
}

}  // namespace sim

#define EXPECT(condition) \
    if (!(condition)) return sim::refuse(__func__, #condition)
#define RELAY(call) sim::relay(__func__, call)
