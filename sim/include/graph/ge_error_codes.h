// Another of the paths by which host code includes it.
#pragma once

#include "error_codes.h"
