// The one launch of a replay, which asks for checks by naming a folder in MSDUMP_SIM_CHECKS.
#pragma once

#include <cstdint>

#include "msdump_sim/kernel_abi.h"

namespace sim {

bool is_checking();
bool is_traced();

void run_checked(MsdumpKernelEntry entry, MsdumpKernelLaunch launch, void* library);

// For a signal handler, which returns if this gives true.
bool goes_on_after(int signal, void* context);

// Each does nothing unless a checked launch is running.
void note_crash(int signal, uint64_t address);
void note_failure();
void show_fault_to_debugger(const char* message);

// A dry run makes the same checks in the same order as the plain path. If it gets to its end, its findings
// stand, and the blocks then run unchecked. The time that it takes does not count towards the timeout.
void pause_checks();
// Uses the wait for a dry run, until `descriptor` is ready.
void map_tensors_until(int descriptor);
void finish_checks();
void resume_checks(bool passed_dry_run);

}  // namespace sim
