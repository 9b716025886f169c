// Another of the paths by which host code includes it.
#pragma once

#include "../base/dlog_pub.h"
