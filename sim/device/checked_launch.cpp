#include "device/checked_launch.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "device/tensor_checks.h"

namespace sim {
namespace {

const char* checks_folder() { return std::getenv("MSDUMP_SIM_CHECKS"); }

struct Settings {
    explicit Settings(const std::string& path) {
        std::ifstream file(path);
        size_t fence_count = 0;
        file >> timeout_ms >> debugger_parent >> stale_byte >> watched >> fence_count;
        fences.resize(fence_count);
        for (auto& [start, size] : fences) file >> start >> size;
        for (Tensor tensor;
             file >> tensor.start >> tensor.size >> tensor.reach && std::getline(file.ignore(), tensor.name);)
            tensors.push_back(tensor);
    }

    int64_t timeout_ms = 0;
    pid_t debugger_parent = 0;
    unsigned stale_byte = 0;
    uint64_t watched = 0;
    // Whole pages that stand for memory that the capture does not hold. Any use of them ends the launch.
    std::vector<std::pair<uint64_t, uint64_t>> fences;
    std::vector<Tensor> tensors;
};

struct Session {
    const Settings& settings;
    const MsdumpKernelLaunch& launch;
    Observations& observations;
    TensorChecks tensors;
    bool uses_local_memory = false;
    bool passed_dry_run = false;
    off_t size_before_dry_run = 0;
    itimerval time_left{};
};

// The callbacks of the kernel interface take no context.
Session* session;
// Empty for a kernel that was built before there were checks.
thread_local char block_prefix[32];

void enter_block(uint32_t block, uint32_t phase) {
    std::snprintf(block_prefix, sizeof block_prefix, "block %" PRIu32 ": ", block);
    if (!session->passed_dry_run) session->tensors.enter_block(block, phase);
}

void check_access(const char* call, int how, uint64_t origin, uint64_t address, uint64_t bytes) {
    if (!session->passed_dry_run) session->tensors.check({call, how, origin, address, bytes});
}

void report(const char* kind, const char* message, uint64_t place, int is_fatal) {
    Observations& observations = session->observations;
    if (is_fatal != 0) {
        observations.write(kind, true, -1, observations.call_stack(place), message);
    } else if (!session->passed_dry_run) {
        observations.warn(kind, -1, place, [&] { return message; });
    }
}

void use_local_memory() {
    if (session->passed_dry_run) return;
    if (!session->uses_local_memory) session->observations.write("uses-local-memory", false, -1, {}, "");
    session->uses_local_memory = true;
}

void on_timeout(int /*signal*/) {
    char message[128];
    std::snprintf(message, sizeof message, "%sthe kernel was still running after %g s (--timeout)",
                  block_prefix, static_cast<double>(session->settings.timeout_ms) / 1000);
    report("timeout", message, 0, 1);
    session->launch.fail(message);
}

void set_timeout(int64_t milliseconds) {
    std::signal(SIGALRM, on_timeout);
    const itimerval timer{{}, {milliseconds / 1000, milliseconds % 1000 * 1000}};
    setitimer(ITIMER_REAL, &timer, nullptr);
}

// Attaching stops this process, so the debugger has set its breakpoint by the time this returns.
void wait_for_debugger(pid_t debugger_parent) {
    // Yama would otherwise allow only an ancestor to attach.
    prctl(PR_SET_PTRACER, debugger_parent);
    std::ofstream(std::string(checks_folder()) + "/debuggee") << getpid() << '\n';
    while (!is_traced()) usleep(10000);
}

}  // namespace

bool is_checking() { return checks_folder() != nullptr; }

bool is_traced() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word;) {
        if (word == "TracerPid:") return status >> word && word != "0";
    }
    return false;
}

void run_checked(MsdumpKernelEntry entry, MsdumpKernelLaunch launch, void* library) {
    const std::string folder = checks_folder();
    const Settings settings(folder + "/checks");
    const MsdumpChecks checks{sizeof checks, static_cast<uint8_t>(settings.stale_byte),
                              enter_block,   check_access,
                              report,        use_local_memory};
    launch.checks = &checks;
    Observations observations(folder + "/observations", library);
    Session current{
        settings, launch, observations, {launch, settings.tensors, settings.watched, observations}};
    session = &current;
    for (const auto& [start, size] : settings.fences) {
        if (mprotect(reinterpret_cast<void*>(start), size, PROT_NONE) != 0)
            launch.fail("the device process cannot close the memory that was not saved");
    }
    if (settings.debugger_parent != 0) {
        wait_for_debugger(settings.debugger_parent);
    } else {
        set_timeout(settings.timeout_ms);
    }
    entry(&launch);
    set_timeout(0);
    finish_checks();
    session = nullptr;
}

void pause_checks() {
    if (session == nullptr) return;
    const itimerval stopped{};
    setitimer(ITIMER_REAL, &stopped, &session->time_left);
    session->size_before_dry_run = session->observations.size();
}

void finish_checks() {
    if (session != nullptr && !session->passed_dry_run) session->tensors.finish();
}

void resume_checks(bool passed_dry_run) {
    if (session == nullptr) return;
    session->passed_dry_run = passed_dry_run;
    if (!passed_dry_run) session->observations.truncate(session->size_before_dry_run);
    setitimer(ITIMER_REAL, &session->time_left, nullptr);
}

void note_crash(int signal, uint64_t address) {
    if (session == nullptr) return;
    char message[160];
    const int size = std::snprintf(message, sizeof message, "%ssignal %d (%.64s)", block_prefix, signal,
                                   strsignal(signal));
    const bool is_access = signal == SIGSEGV || signal == SIGBUS;
    if (is_access) std::snprintf(message + size, sizeof message - size, " at address 0x%" PRIx64, address);
    const Observations& observations = session->observations;
    observations.write("crash", true, -1, observations.call_stack(), message, is_access ? address : 0);
}

void show_fault_to_debugger(const char* message) {
    if (session == nullptr || session->settings.debugger_parent == 0) return;
    std::fprintf(stderr, "%s\n", message);
    // This process ignores the signal, but a debugger stops at it.
    std::raise(SIGINT);
}

}  // namespace sim
