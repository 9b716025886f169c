// Registers a tiling function for the AI CPU. Only the one that the operator gives the host is ever called.
#pragma once

#include "op_impl_registry.h"

#define DEVICE_IMPL_OP_OPTILING(Type) IMPL_OP(Type##OnTheDevice)
