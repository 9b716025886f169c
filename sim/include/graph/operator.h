// Graphs are not simulated. An operator's host code may declare functions that take a node of one.
#pragma once

#include "tensor.h"

namespace ge {
class Operator;
}
