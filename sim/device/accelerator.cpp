#include "device/accelerator.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <thread>

#include "device/checked_launch.h"
#include "device/dry_run.h"
#include "device/vector_routines.h"

namespace sim {
namespace {

constexpr long kMaxThreads = 256;

// The callbacks of the kernel interface take no context.
const KernelImage* running_image;
Extent all_device_memory;
std::vector<std::thread> helpers;

bool is_set(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
}

uint32_t thread_count() {
    if (const char* wanted = std::getenv("MSDUMP_SIM_THREADS"); wanted != nullptr && *wanted != '\0') {
        char* end = nullptr;
        const long count = std::strtol(wanted, &end, 10);
        if (*end == '\0' && count >= 1 && count <= kMaxThreads) return count;
        std::fprintf(stderr, "msdump: MSDUMP_SIM_THREADS is ignored: set it to a number from 1 to %ld\n",
                     kMaxThreads);
    }
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
    return std::min<long>(CPU_COUNT(&allowed), kMaxThreads);
}

struct Options {
    bool is_plain = is_set("MSDUMP_SIM_PLAIN");
    bool explains = is_set("MSDUMP_SIM_EXPLAIN");
    uint32_t threads = thread_count();
};

const Options& options() {
    static const Options read_once;
    return read_once;
}

int in_turn(const std::string& obstacle) {
    if (options().explains) std::fprintf(stderr, "msdump: blocks run in turn: %s\n", obstacle.c_str());
    return MSDUMP_RUN_IN_TURN;
}

int start_dry_run(void* unified_buffer, uint64_t bytes) {
    if (!running_image->impure_import().empty())
        return in_turn("the kernel uses " + running_image->impure_import());
    if (is_traced()) return in_turn("a debugger is attached");
    const auto obstacle =
        fork_dry_run(*running_image, all_device_memory, {reinterpret_cast<uint64_t>(unified_buffer), bytes});
    if (!obstacle) return MSDUMP_RUN_DRY_RUN;
    return obstacle->empty() ? MSDUMP_RUN_PARALLEL : in_turn(*obstacle);
}

void start_helpers(void (*work)(void* context), void* context, uint32_t most) {
    while (helpers.size() < std::min(most, options().threads - 1)) {
        try {
            helpers.emplace_back(work, context);
        } catch (const std::system_error&) {
            // The threads that there are take all the blocks.
            break;
        }
    }
    if (options().explains) std::fprintf(stderr, "msdump: blocks run on %zu threads\n", helpers.size() + 1);
}

void join_helpers() {
    // A timeout then reaches a thread that is in a block, and so has a line to report.
    sigset_t timeout;
    sigemptyset(&timeout);
    sigaddset(&timeout, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &timeout, nullptr);
    for (std::thread& helper : helpers) helper.join();
    helpers.clear();
    pthread_sigmask(SIG_UNBLOCK, &timeout, nullptr);
}

}  // namespace

const MsdumpAccelerator* accelerator_for(const KernelImage& image, Extent device_memory) {
    static const MsdumpAccelerator accelerator{
        sizeof accelerator, vector_routine, options().threads > 1 ? start_dry_run : nullptr,
        note_copy,          end_dry_run,    start_helpers,
        join_helpers,       note_work};
    running_image = &image;
    all_device_memory = device_memory;
    return options().is_plain ? nullptr : &accelerator;
}

}  // namespace sim
