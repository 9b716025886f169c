cmake_minimum_required(VERSION 3.18)
project(msdump LANGUAGES C CXX)

option(MSDUMP_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${MSDUMP_WERROR}>:-Werror>)

set(MSDUMP_SANITIZE "" CACHE STRING "Sanitizers for the recorder and the simulated runtime, such as address,undefined")
if(MSDUMP_SANITIZE)
    # The gate is preloaded into programs that have no sanitizer's runtime.
    set(sanitized "$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,msdump_gate>>")
    string(REPLACE "," "$<COMMA>" sanitizers "${MSDUMP_SANITIZE}")
    add_compile_options(-g -fno-omit-frame-pointer "$<${sanitized}:-fsanitize=${sanitizers}>")
    add_link_options("$<${sanitized}:-fsanitize=${sanitizers}>")
    # ThreadSanitizer takes every clone for a fork, but does not know glibc's other name for it.
    add_compile_definitions($<$<STREQUAL:${sanitizers},thread>:clone=__clone>)
endif()

add_subdirectory(hooks)
add_subdirectory(sim)
install(DIRECTORY examples/add/ DESTINATION demo FILES_MATCHING PATTERN "*.cpp" PATTERN "*.py" PATTERN "*.yaml")
# An editable install reads the manual from the checkout.
if(SKBUILD_STATE STREQUAL "wheel")
    install(DIRECTORY docs DESTINATION . FILES_MATCHING PATTERN "*.md")
endif()
