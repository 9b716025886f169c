# CMake needs this file. The compiler's own errors say what is missing, so nothing is tried here.
set(CMAKE_ASC_COMPILER_WORKS TRUE)
