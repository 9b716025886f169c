// The basic calls of the cube core.
#pragma once

#include "builtins.h"
#include "fixpipe.h"
#include "image_load.h"
#include "inner_names.h"
#include "load.h"
#include "matrix_copy.h"
#include "mmad.h"
#include "other_chips.h"
