# C only: a second C++ runtime in the user's process could clash with the program's own.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_definitions(_GNU_SOURCE)
find_package(Threads REQUIRED)

add_library(msdump_gate MODULE
    channel.c
    gate.c
    gate_descriptors.c
    gate_environment.c
    gate_libraries.c
    gate_notices.c
    gate_signals.c
)
target_link_libraries(msdump_gate PRIVATE ${CMAKE_DL_LIBS})
# The gate's dlopen must end in a jump, in every build type.
target_compile_options(msdump_gate PRIVATE -O2 -foptimize-sibling-calls)

add_library(msdump_recorder MODULE
    channel.c
    recorder/allocations.c
    recorder/builds.c
    recorder/call_event.c
    recorder/call_stack.c
    recorder/conversation.c
    recorder/deferral.c
    recorder/dispatch.c
    recorder/event.c
    recorder/executions.c
    recorder/failures.c
    recorder/frees.c
    recorder/graphs.c
    recorder/handles.c
    recorder/hold.c
    recorder/journal.c
    recorder/launch.c
    recorder/launch_args.c
    recorder/loader.c
    recorder/map.c
    recorder/operator_names.c
    recorder/operators.c
    recorder/origins.c
    recorder/pinning.c
    recorder/process.c
    recorder/python_frames.c
    recorder/progress.c
    recorder/recorder.c
    recorder/recovery.c
    recorder/relay.c
    recorder/ring.c
    recorder/rules.c
    recorder/selection.c
    recorder/services.c
    recorder/size_records.c
    recorder/snapshots.c
    recorder/stream_errors.c
    recorder/stream_room.c
    recorder/task_groups.c
    recorder/tensors.c
    recorder/thread.c
    recorder/thread_errors.c
    recorder/timers.c
    recorder/unfinished_dump.c
)
target_include_directories(msdump_recorder PRIVATE .)
target_link_libraries(msdump_recorder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# msdump.scope finds the loaded recorder by this name.
target_link_options(msdump_recorder PRIVATE LINKER:-soname,libmsdump_recorder.so)

# The recorder runs at every hooked call, so its files are optimised as one.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_optimise_across_files LANGUAGES C)
set_target_properties(msdump_recorder PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${can_optimise_across_files})

install(TARGETS msdump_gate msdump_recorder DESTINATION hooks)
install(FILES agent.js DESTINATION hooks)
