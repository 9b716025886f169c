#include "runtime/acl/calls.h"

#define SIM_DEFINE_THUNK(result, name, parameters, arguments) \
    result name parameters { return name##Impl arguments; }
SIM_ACL_CALLS(SIM_DEFINE_THUNK)
