// Kernels that run on devices divide by zero and then ignore the result, for example for a next tile that
// does not exist. An x86-64 CPU traps there, and an aarch64 CPU goes on.
#pragma once

namespace sim {

// For the handler of SIGFPE. If the running kernel's own code has divided by zero, this gives it the results
// of aarch64, a quotient of 0 and the dividend as the remainder, and the handler can return.
bool step_over_zero_division(void* signal_context);

}  // namespace sim
