// Finds out whether the rest of a launch gives the same result in any order of its blocks.
//
// A copy of the process runs the blocks in turn, and notes their copies without making them. Everything else
// through which blocks could affect each other, or through which data could affect what they do, is closed to
// it: UB, the kernel's variables, standard output and device memory. So if it gets to the end, it has taken
// the very path that the real run will take.
#pragma once

#include <optional>
#include <string>

#include "device/kernel_image.h"

namespace sim {

// Gives nothing in the copy. In the original it gives what needs the blocks in turn, or else an empty text.
std::optional<std::string> fork_dry_run(const KernelImage& image, Extent device_memory,
                                        Extent unified_buffer);

bool is_dry_run();

// As in MsdumpAccelerator.
void note_copy(uint32_t block, int how, uint64_t address, uint64_t bytes);
void note_work(uint64_t bytes);
[[noreturn]] void end_dry_run(const char* obstacle);

}  // namespace sim
