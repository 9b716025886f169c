// The calls that most kernels do without. They take long to parse, so a build leaves them out if it can.
#pragma once

#include "builtins/builtins.h"
#include "library/library.h"
#include "rearrangement/rearrangement.h"
