// CANN's other names for element types, and its numbers for them and for formats.
#pragma once

#include "float16.h"

using float16_t = half;
using float32_t = float;

// Macros, because kernels test them in #if, where the name counts as 0. Elsewhere the build keeps the number,
// or the name if the source declares it: see msdump/_build/type_numbers.py.
#define DT_FLOAT (0 + 0 * DT_FLOAT)
#define DT_FLOAT16 (1 + 0 * DT_FLOAT16)
#define DT_INT8 (2 + 0 * DT_INT8)
#define DT_INT32 (3 + 0 * DT_INT32)
#define DT_UINT8 (4 + 0 * DT_UINT8)
#define DT_INT16 (6 + 0 * DT_INT16)
#define DT_UINT16 (7 + 0 * DT_UINT16)
#define DT_UINT32 (8 + 0 * DT_UINT32)
#define DT_INT64 (9 + 0 * DT_INT64)
#define DT_UINT64 (10 + 0 * DT_UINT64)
#define DT_DOUBLE (11 + 0 * DT_DOUBLE)
#define DT_BOOL (12 + 0 * DT_BOOL)
#define DT_COMPLEX64 (16 + 0 * DT_COMPLEX64)
#define DT_COMPLEX128 (17 + 0 * DT_COMPLEX128)
#define DT_BF16 (27 + 0 * DT_BF16)
#define DT_UNDEFINED (28 + 0 * DT_UNDEFINED)
#define DT_INT4 (29 + 0 * DT_INT4)
#define DT_UINT1 (30 + 0 * DT_UINT1)
#define DT_INT2 (31 + 0 * DT_INT2)
#define DT_COMPLEX32 (33 + 0 * DT_COMPLEX32)
#define DT_HIFLOAT8 (34 + 0 * DT_HIFLOAT8)
#define DT_FLOAT8_E5M2 (35 + 0 * DT_FLOAT8_E5M2)
#define DT_FLOAT8_E4M3FN (36 + 0 * DT_FLOAT8_E4M3FN)
#define DT_FLOAT8_E8M0 (37 + 0 * DT_FLOAT8_E8M0)
#define DT_FLOAT4_E2M1 (40 + 0 * DT_FLOAT4_E2M1)
#define DT_FLOAT4_E1M2 (41 + 0 * DT_FLOAT4_E1M2)

#define FORMAT_NCHW (0 + 0 * FORMAT_NCHW)
#define FORMAT_NHWC (1 + 0 * FORMAT_NHWC)
#define FORMAT_ND (2 + 0 * FORMAT_ND)
#define FORMAT_NC1HWC0 (3 + 0 * FORMAT_NC1HWC0)
#define FORMAT_FRACTAL_Z (4 + 0 * FORMAT_FRACTAL_Z)
#define FORMAT_HWCN (16 + 0 * FORMAT_HWCN)
#define FORMAT_NDHWC (27 + 0 * FORMAT_NDHWC)
#define FORMAT_FRACTAL_NZ (29 + 0 * FORMAT_FRACTAL_NZ)
#define FORMAT_NCDHW (30 + 0 * FORMAT_NCDHW)
#define FORMAT_DHWCN (31 + 0 * FORMAT_DHWCN)
#define FORMAT_NDC1HWC0 (32 + 0 * FORMAT_NDC1HWC0)
#define FORMAT_FRACTAL_Z_3D (33 + 0 * FORMAT_FRACTAL_Z_3D)
#define FORMAT_NC (35 + 0 * FORMAT_NC)
#define FORMAT_NCL (47 + 0 * FORMAT_NCL)
