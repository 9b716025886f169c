// The rt and rts calls of the simulated libruntime.so, one layer below the aclrt calls.
#pragma once

#include "dev.h"
#include "kernel.h"
#include "mem.h"
#include "rt_ffts_plus.h"
#include "rt_model.h"
#include "stream.h"
