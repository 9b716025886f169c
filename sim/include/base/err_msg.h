// CANN keeps an operator's errors for aclGetRecentErrMsg. Operators also log each one, so these drop theirs.
#pragma once

#include <vector>

#include "dlog_pub.h"

#define REPORT_INNER_ERR_MSG(...) static_cast<void>(0)
#define REPORT_PREDEFINED_ERR_MSG(...) static_cast<void>(0)
#define REG_FORMAT_ERROR_MSG(...) static_assert(true)
