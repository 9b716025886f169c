// What a tiling header may use with no #include, because the device compiler supplies it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <cstddef>
#include <cstdint>

#ifndef MSDUMP_HEADER_DEFINES_HALF
#include "ascendc/float16.h"
#endif

#define __aicore__
#define __gm__
#define GM_ADDR uint8_t*
