// aclInit and aclFinalize, which have no twin in the rt layer. As in CANN, the other calls work without them.
#pragma once

#include "acl/acl_base.h"

namespace sim {

aclError initialize(const char* config_path);
aclError finalize();

}  // namespace sim
