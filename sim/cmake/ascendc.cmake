# Stands in for CANN's file of this name, and builds kernels for the simulated runtime with `msdump sim cc`.
include_guard(GLOBAL)
include(GNUInstallDirs)
if(POLICY CMP0116)
    cmake_policy(SET CMP0116 NEW)
endif()

# This file is installed at more than one depth.
find_path(MSDUMP_SIM_HOME set_env.sh REQUIRED NO_DEFAULT_PATH
          PATHS "${CMAKE_CURRENT_LIST_DIR}/../.." "${CMAKE_CURRENT_LIST_DIR}/../../..")
# From <prefix>/lib/python3.x/site-packages/msdump/_native/sim.
find_program(MSDUMP_COMMAND msdump HINTS "${MSDUMP_SIM_HOME}/../../../../../../bin")
if(NOT MSDUMP_COMMAND)
    message(FATAL_ERROR "The msdump command was not found: put it on PATH, or set MSDUMP_COMMAND")
endif()

# Runs `msdump sim cc` with what the ascendc_* commands below have set on `target`.
function(_msdump_compile target output)
    cmake_parse_arguments(PARSE_ARGV 2 given "" "" "SOURCES;OPTIONS")
    set(folders "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},MSDUMP_INCLUDE_DIRECTORIES>>")
    set(macros "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},MSDUMP_DEFINITIONS>>")
    set(options "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},MSDUMP_OPTIONS>>")
    set(dependencies)
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
        set(dependencies DEPFILE "${output}.d")
    endif()
    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${MSDUMP_COMMAND}" sim cc ${given_SOURCES} -o "${output}" --depfile "${output}.d" ${given_OPTIONS}
                "$<$<BOOL:${folders}>:-I$<JOIN:${folders},;-I>>" "$<$<BOOL:${macros}>:-D$<JOIN:${macros},;-D>>"
                "${options}"
        DEPENDS ${given_SOURCES}
        ${dependencies}
        COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

function(_msdump_absolute result)
    set(paths)
    foreach(path IN LISTS ARGN)
        if(NOT path MATCHES "^\\$<")
            get_filename_component(path "${path}" ABSOLUTE)
        endif()
        list(APPEND paths "${path}")
    endforeach()
    set(${result} "${paths}" PARENT_SCOPE)
endfunction()

# ascendc_library(<target> [STATIC|SHARED] <source>...): kernels with their host code and launchers.
function(ascendc_library target)
    cmake_parse_arguments(PARSE_ARGV 1 given "STATIC;SHARED" "" "")
    _msdump_absolute(sources ${given_UNPARSED_ARGUMENTS})
    set(headers "${CMAKE_BINARY_DIR}/include/${target}")
    file(MAKE_DIRECTORY "${headers}")
    set(objects)
    foreach(source IN LISTS sources)
        list(LENGTH objects number)
        get_filename_component(name "${source}" NAME_WE)
        set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}_objects/${number}_${name}.o")
        _msdump_compile(${target} "${object}" SOURCES "${source}" OPTIONS --launchers "${headers}")
        list(APPEND objects "${object}")
    endforeach()
    if(given_SHARED)
        add_library(${target} SHARED ${objects})
    else()
        add_library(${target} STATIC ${objects})
    endif()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX
        ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
    target_include_directories(${target} INTERFACE "${headers}" "${MSDUMP_SIM_HOME}/include")
    target_link_libraries(${target} PUBLIC
        "${MSDUMP_SIM_HOME}/lib64/libascendcl.so" "${MSDUMP_SIM_HOME}/lib64/libruntime.so" -pthread)
    target_link_directories(${target} INTERFACE "${MSDUMP_SIM_HOME}/lib64")
    install(TARGETS ${target})
    install(DIRECTORY "${headers}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endfunction()

# ascendc_fatbin_library(<target> <source>...): one object for aclrtBinaryLoadFromFile.
function(ascendc_fatbin_library target)
    _msdump_absolute(sources ${ARGN})
    set(object "${CMAKE_BINARY_DIR}/fatbin/${target}/${target}.o")
    _msdump_compile(${target} "${object}" SOURCES ${sources})
    add_custom_target(${target} ALL DEPENDS "${object}")
    install(FILES "${object}" DESTINATION "fatbin/${target}")
endfunction()

function(ascendc_include_directories target)
    list(FILTER ARGN EXCLUDE REGEX "^(PRIVATE|PUBLIC|INTERFACE)$")
    _msdump_absolute(folders ${ARGN})
    set_property(TARGET ${target} APPEND PROPERTY MSDUMP_INCLUDE_DIRECTORIES ${folders})
endfunction()

function(ascendc_compile_definitions target)
    list(FILTER ARGN EXCLUDE REGEX "^(PRIVATE|PUBLIC|INTERFACE)$")
    list(TRANSFORM ARGN REPLACE "(^|:)-D" "\\1")
    set_property(TARGET ${target} APPEND PROPERTY MSDUMP_DEFINITIONS ${ARGN})
endfunction()

# Only macros and --cce-auto-sync carry over. The other options are those of the device compiler.
function(ascendc_compile_options target)
    set(options ${ARGN})
    list(FILTER options INCLUDE REGEX "^(\\$<.*:)?--cce-auto-sync(=on|=off)?>*$")
    list(TRANSFORM options REPLACE "--cce-auto-sync(>*)$" "--cce-auto-sync=on\\1")
    set_property(TARGET ${target} APPEND PROPERTY MSDUMP_OPTIONS ${options})
    list(FILTER ARGN INCLUDE REGEX "^-D")
    ascendc_compile_definitions(${target} ${ARGN})
endfunction()
