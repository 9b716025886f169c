// In CANN, a part of kernel_operator.h that some kernels include by its own name.
#pragma once

#include "kernel_operator.h"
