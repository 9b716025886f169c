// The device compiler's built-in functions. They lie in msdump_builtins, so that a kernel may reuse their
// names.
#pragma once

#include "arithmetic.h"
#include "conversions.h"
#include "copies.h"
#include "library_internals.h"
#include "registers.h"
#include "selection.h"
