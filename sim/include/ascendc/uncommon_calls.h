// The calls that simple vector kernels do without. A build leaves them out if it can, as it does
// rare_calls.h.
#pragma once

#include "compound.h"
#include "cube/cube.h"
#include "gather.h"
#include "maths.h"

// Matmul needs these structs, and none of the rare calls that would otherwise bring them in.
#include "kernel_tiling/kernel_tiling.h"
