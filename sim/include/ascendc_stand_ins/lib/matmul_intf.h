// Many vector kernels include the matrix library and use nothing of it. The cube unit is not simulated.
#pragma once

namespace matmul {}
