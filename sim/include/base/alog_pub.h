// The newer names of the calls in dlog_pub.h.
#pragma once

#include "dlog_pub.h"

#define AlogCheckDebugLevel CheckLogLevel
#define AlogRecord(module, type, level, ...) DlogRecord(module, level, __VA_ARGS__)
