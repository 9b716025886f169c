// The device compiler's built-in functions.
#pragma once
