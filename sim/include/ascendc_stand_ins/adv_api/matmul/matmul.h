#pragma once

#include "ascendc/matmul/matmul.h"
