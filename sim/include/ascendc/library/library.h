// The high-level calls, which are written on the basic ones and on grid instructions.
#pragma once

#include "activations.h"
#include "filters.h"
#include "norm_gradients.h"
#include "norms.h"
#include "quantisation.h"
#include "reductions.h"
#include "reshaping.h"
#include "softmax.h"
#include "softmax_flash.h"
#include "sort.h"
#include "welford.h"
