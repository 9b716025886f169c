cmake_minimum_required(VERSION 3.18)
project(msdump LANGUAGES C CXX)

option(MSDUMP_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${MSDUMP_WERROR}>:-Werror>)

add_subdirectory(hooks)
add_subdirectory(sim)
install(DIRECTORY examples/add/ DESTINATION demo FILES_MATCHING PATTERN "*.cpp" PATTERN "*.py" PATTERN "*.yaml")
