set(CMAKE_ASC_COMPILER "${MSDUMP_SIM_HOME}/bin/bisheng" CACHE FILEPATH "The compiler of Ascend C")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
# A project may enable no other language, and static libraries need these.
find_program(CMAKE_AR ar)
find_program(CMAKE_RANLIB ranlib)
configure_file("${CMAKE_CURRENT_LIST_DIR}/CMakeASCCompiler.cmake.in" "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" @ONLY)
