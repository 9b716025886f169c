cmake_minimum_required(VERSION 3.18)
project(msdump_sim LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation would merge the layers that tools expect to find apart.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
find_package(Threads REQUIRED)
include_directories(include .)

add_library(sim_rt_layer OBJECT
    runtime/core/args_handle.cpp
    runtime/core/binary.cpp
    runtime/core/copy.cpp
    runtime/core/descriptor.cpp
    runtime/core/device_memory.cpp
    runtime/core/device_process.cpp
    runtime/core/elf.cpp
    runtime/core/error.cpp
    runtime/core/files.cpp
    runtime/core/graph.cpp
    runtime/core/heap.cpp
    runtime/core/json.cpp
    runtime/core/kernel_meta.cpp
    runtime/core/launch.cpp
    runtime/core/lifecycle.cpp
    runtime/core/loader.cpp
    runtime/core/memory_objects.cpp
    runtime/core/messages.cpp
    runtime/core/runtime.cpp
    runtime/core/spawn.cpp
    runtime/core/stream.cpp
    runtime/rt/args.cpp
    runtime/rt/array_launches.cpp
    runtime/rt/binaries.cpp
    runtime/rt/conditions.cpp
    runtime/rt/cpu_launches.cpp
    runtime/rt/devices.cpp
    runtime/rt/events.cpp
    runtime/rt/failures.cpp
    runtime/rt/graphs.cpp
    runtime/rt/launch_args.cpp
    runtime/rt/launches.cpp
    runtime/rt/memory.cpp
    runtime/rt/memory_pools.cpp
    runtime/rt/models.cpp
    runtime/rt/notifies.cpp
    runtime/rt/registration.cpp
    runtime/rt/shared_memory.cpp
    runtime/rt/stream_attributes.cpp
    runtime/rt/streams.cpp
    runtime/rt/stub_launches.cpp
    runtime/rt/task_groups.cpp
    runtime/rt/task_launches.cpp
    runtime/rt/virtual_memory.cpp
)
add_library(runtime SHARED
    runtime/acl/data_types.cpp
    runtime/acl/devices.cpp
    runtime/acl/failures.cpp
    runtime/acl/graphs.cpp
    runtime/acl/kernels.cpp
    runtime/acl/mappings.cpp
    runtime/acl/memory.cpp
    runtime/acl/parameters.cpp
    runtime/acl/streams.cpp
)
target_link_libraries(runtime PRIVATE sim_rt_layer ascend_dump Threads::Threads ${CMAKE_DL_LIBS})
set(export_list ${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map)
# nodelete: stream threads and fork handlers outlive a dlclose.
target_link_options(runtime PRIVATE "LINKER:-Bsymbolic,-z,nodelete,-z,defs,--disable-new-dtags,--version-script=${export_list}")
set_target_properties(runtime PROPERTIES LINK_DEPENDS ${export_list})

# One translation unit per layer builds several times faster. Linters need a command for each file.
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(sim_rt_layer runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

add_library(sim_thunks OBJECT runtime/acl/thunks.cpp)
# Each export is a single jump, in every build type.
target_compile_options(sim_thunks PRIVATE -O2 -foptimize-sibling-calls -fno-stack-protector -fno-sanitize=all)
foreach(front acl_rt ascendcl)
    add_library(${front} SHARED $<TARGET_OBJECTS:sim_thunks>)
    target_link_libraries(${front} PRIVATE runtime)
    # An old-style rpath outranks LD_LIBRARY_PATH, which may name a real CANN with its own libruntime.so.
    target_link_options(${front} PRIVATE "LINKER:--disable-new-dtags,--version-script=${export_list}")
endforeach()

add_library(ascend_dump SHARED dump/size_records.cpp)
target_link_options(ascend_dump PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/dump/exports.map")

add_library(nnopbase SHARED nnopbase/executors.cpp nnopbase/tensors.cpp)
# CANN's functions have full bodies. Optimised, these would be too short for a tool to patch.
target_compile_options(nnopbase PRIVATE -O0)
target_link_options(nnopbase PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/nnopbase/exports.map")

add_library(profapi SHARED profapi/names.cpp)
target_compile_options(profapi PRIVATE -O0)
target_link_options(profapi PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/profapi/exports.map")

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engine/*.cpp)
add_library(msdump_engine SHARED ${engine_sources})
# Results must be the same on x86-64 and aarch64. The checks find a call's line through the frame pointers.
set(engine_options -ffp-contract=off -fno-math-errno -fno-strict-aliasing -fno-omit-frame-pointer)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    # By default g++ copies and clears an instruction with string operations, which take longer than the rest of it.
    list(APPEND engine_options -mstringop-strategy=libcall)
endif()
target_compile_options(msdump_engine PRIVATE ${engine_options} -fno-semantic-interposition)
target_link_options(msdump_engine PRIVATE "LINKER:-Bsymbolic-functions,-z,defs")
target_link_libraries(msdump_engine PRIVATE Threads::Threads)

add_library(msdump_hooks STATIC instrumentation/hooks.cpp)
target_compile_options(msdump_hooks PRIVATE -O2 -g0 -fno-exceptions -fno-omit-frame-pointer -fno-sanitize=all -fvisibility=hidden)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    # The user's compiler links this archive, and an old libgcc lacks the functions that atomics would call.
    include(CheckCXXCompilerFlag)
    check_cxx_compiler_flag(-mno-outline-atomics has_outline_atomics)
    target_compile_options(msdump_hooks PRIVATE $<$<BOOL:${has_outline_atomics}>:-mno-outline-atomics>)
endif()

add_executable(msdump-sim-device
    checks/checks.cpp
    checks/clocks.cpp
    checks/explanation.cpp
    checks/global_history.cpp
    checks/instruction_log.cpp
    checks/local_bounds.cpp
    checks/narrowing.cpp
    checks/observations.cpp
    checks/overlap.cpp
    checks/provenance.cpp
    checks/race_reports.cpp
    checks/races.cpp
    checks/scalar_caches.cpp
    checks/settings.cpp
    checks/sites.cpp
    checks/suspects.cpp
    checks/taint.cpp
    checks/tensor_checks.cpp
    device/accelerator.cpp
    device/checked_launch.cpp
    device/dry_run.cpp
    device/kernel_image.cpp
    device/main.cpp
    device/runner.cpp
    device/vector_routines.cpp
)
target_compile_options(msdump-sim-device PRIVATE ${engine_options})
target_link_libraries(msdump-sim-device PRIVATE msdump_engine Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(msdump-sim-device PROPERTIES INSTALL_RPATH "$ORIGIN/../lib64")
# LD_LIBRARY_PATH may name another installation of msdump.
target_link_options(msdump-sim-device PRIVATE "LINKER:--disable-new-dtags")

# Reading these again for each file is a quarter of the build. Linting goes without, so it finds a missing #include.
if(SKBUILD)
    foreach(target msdump_engine msdump-sim-device)
        target_precompile_headers(${target} PRIVATE
            <algorithm> <array> <cmath> <functional> <map> <memory> <optional> <string> <unordered_map> <vector>)
    endforeach()
endif()

install(TARGETS runtime acl_rt ascendcl ascend_dump nnopbase profapi msdump_engine msdump_hooks DESTINATION sim/lib64)
install(TARGETS msdump-sim-device DESTINATION sim/bin)
install(DIRECTORY include DESTINATION sim)
install(DIRECTORY python/acl DESTINATION sim/python/site-packages FILES_MATCHING PATTERN "*.py"
        PATTERN __pycache__ EXCLUDE)
# Where projects look for it, depending on the CANN release that they were written for.
foreach(folder tikcpp compiler/tikcpp tools/tikcpp)
    install(FILES cmake/ascendc.cmake DESTINATION sim/${folder}/ascendc_kernel_cmake)
endforeach()
install(FILES set_env.sh DESTINATION sim)
install(PROGRAMS bin/bisheng DESTINATION sim/bin)
install(DIRECTORY cmake/ASC DESTINATION sim/lib64/cmake)
# Projects link these by name. What is simulated of them is in headers, so each is an empty archive.
foreach(name ascend_hal ascendalog ascendc_runtime c_sec error_manager exe_graph ge_common_base graph graph_base mmpa
             platform register tiling_api unified_dlog)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/empty/lib${name}.a "!<arch>\n")
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/empty/lib${name}.a DESTINATION sim/lib64)
endforeach()
