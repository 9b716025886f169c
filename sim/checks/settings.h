// What a replay asks of the checks. msdump/_replay/check_settings.py writes the file, a line for each item.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

#include "checks/tensor_checks.h"
#include "device/allocation_table.h"
#include "engine/watcher.h"

namespace sim {

// The element whose history is wanted, and the tolerance that its shadow is held to.
struct Question {
    uint64_t address = 0;
    double relative = 0;
    double absolute = 0;
    // The run gives up the history after this many values.
    uint64_t budget = 0;
};

struct Settings {
    explicit Settings(const std::string& its_folder);

    std::string folder;
    int64_t timeout_ms = 0;
    // The process that will start a debugger, or 0.
    pid_t debugger_parent = 0;
    RunOptions run;
    bool has_auto_sync = true;
    // The address whose last writer is wanted.
    uint64_t watched = 0;
    // Whole pages that stand for memory that the capture does not hold. Any use of them ends the launch.
    std::vector<Extent> fences;
    std::vector<Tensor> tensors;
    // What earlier runs have shown to be polling: the keys of sites, and bytes of GM.
    std::set<uint64_t> polling_sites;
    std::vector<Extent> polled;
    bool follows_suspects = false;
    bool logs_instructions = false;
    Question question;
};

}  // namespace sim
