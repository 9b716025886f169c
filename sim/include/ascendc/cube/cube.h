// The basic calls of the cube core.
#pragma once

#include "builtins.h"
#include "fixpipe.h"
#include "image_load.h"
#include "load.h"
#include "matrix_copy.h"
#include "mmad.h"
