#include "device/checked_launch.h"

#include <poll.h>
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
#include <memory>
#include <utility>

#include "checks/checks.h"
#include "engine/zero_division.h"

namespace sim {
namespace {

const char* checks_folder() { return std::getenv("MSDUMP_SIM_CHECKS"); }

void name_block(uint32_t block);

struct Session {
    Session(const MsdumpKernelLaunch& its_launch, void* library)
        : settings(checks_folder()),
          launch(its_launch),
          sites(library),
          observations(settings.folder + "/observations", sites),
          tensors(launch, settings.tensors, settings.watched, observations),
          checks(settings, sites, observations, tensors, name_block) {}

    const Settings settings;
    const MsdumpKernelLaunch& launch;
    Sites sites;
    Observations observations;
    TensorChecks tensors;
    Checks checks;
    bool uses_local_memory = false;
    bool passed_dry_run = false;
    bool has_timed_out = false;
    off_t size_before_dry_run = 0;
    itimerval time_left{};
};

// The callbacks of the kernel interface take no context.
Session* session;
// Empty for a kernel that was built before there were checks.
thread_local char block_prefix[32];

void name_block(uint32_t block) {
    std::snprintf(block_prefix, sizeof block_prefix, "%s: ", BlockName(block).text);
}

// The next four are MsdumpChecks, for objects that were built before there was an engine.
void enter_block(uint32_t block, uint32_t phase) {
    name_block(block);
    if (!session->passed_dry_run) session->tensors.enter_block(block, phase);
}

void check_access(const char* call, int how, uint64_t origin, uint64_t address, uint64_t bytes) {
    if (!session->passed_dry_run) session->tensors.check({call, how, origin, address, bytes});
}

void report(const char* kind, const char* message, uint64_t place, int is_fatal) {
    if (is_fatal == 0 && session->passed_dry_run) return;
    const Site site = place != 0 ? session->sites.number_of("", session->sites.frame_of(place)) : 0;
    if (is_fatal != 0) {
        session->observations.write({{kind, Severity::kFatal, site}}, message);
    } else {
        session->observations.add({{kind, Severity::kWarning, site}}, [&] { return message; });
    }
}

void use_local_memory() {
    if (session->passed_dry_run || std::exchange(session->uses_local_memory, true)) return;
    session->observations.write({{"uses-local-memory", Severity::kFact}}, "");
}

void on_timeout(int /*signal*/) {
    char message[128];
    std::snprintf(message, sizeof message, "%sthe kernel was still running after %g s (--timeout)",
                  block_prefix, static_cast<double>(session->settings.timeout_ms) / 1000);
    session->has_timed_out = true;
    session->checks.list_waiting_blocks();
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
    const auto current = std::make_unique<Session>(launch, library);
    session = current.get();
    const Settings& settings = session->settings;
    const MsdumpChecks checks{sizeof checks, settings.run.stale_byte, enter_block, check_access,
                              report,        use_local_memory};
    launch.checks = &checks;
    set_watcher(&session->checks);
    for (const Extent& fence : settings.fences) {
        if (mprotect(reinterpret_cast<void*>(fence.base), fence.size, PROT_NONE) != 0)
            launch.fail("the device process cannot protect the memory that was not saved");
    }
    if (settings.debugger_parent != 0) {
        wait_for_debugger(settings.debugger_parent);
    } else {
        set_timeout(settings.timeout_ms);
    }
    entry(&launch);
    set_timeout(0);
    finish_checks();
    set_watcher(nullptr);
    session = nullptr;
}

void pause_checks() {
    if (session == nullptr) return;
    const itimerval stopped{};
    setitimer(ITIMER_REAL, &stopped, &session->time_left);
    session->size_before_dry_run = session->observations.size();
}

// A replay's launch is the first of its process, and Linux maps 64 KiB of device memory at each first read.
void map_tensors_until(int descriptor) {
    constexpr uint64_t kWindow = 64U << 10U;
    constexpr uint64_t kWindowsPerLook = 64;
    if (session == nullptr) return;
    pollfd answer{descriptor, POLLIN, 0};
    for (const Tensor& tensor : session->settings.tensors) {
        for (uint64_t window = 0; window * kWindow < tensor.size; ++window) {
            if (window % kWindowsPerLook == 0 && poll(&answer, 1, 0) != 0) return;
            *reinterpret_cast<const volatile uint8_t*>(tensor.start + window * kWindow);
        }
    }
}

void finish_checks() {
    if (session == nullptr || session->passed_dry_run) return;
    session->tensors.finish();
    session->checks.finish();
}

void resume_checks(bool passed_dry_run) {
    if (session == nullptr) return;
    session->passed_dry_run = passed_dry_run;
    if (!passed_dry_run) session->observations.truncate(session->size_before_dry_run);
    setitimer(ITIMER_REAL, &session->time_left, nullptr);
}

bool goes_on_after(int signal, void* context) {
    if (signal != SIGFPE || !step_over_zero_division(context)) return false;
    if (session == nullptr) return true;
    // The signal came from the kernel's own code, so nothing here has been interrupted.
    const std::string message =
        block_prefix +
        std::string(
            "an integer is divided by zero. The simulator returns 0 as the quotient and the dividend as the "
            "remainder, but a device may return other values: check the divisor before dividing");
    report("division-by-zero", message.c_str(), 0, 0);
    return true;
}

void note_crash(int signal, uint64_t address) {
    if (session == nullptr) return;
    char message[160];
    const int size = std::snprintf(message, sizeof message, "%ssignal %d (%.64s)", block_prefix, signal,
                                   strsignal(signal));
    const bool is_access = signal == SIGSEGV || signal == SIGBUS;
    if (is_access) std::snprintf(message + size, sizeof message - size, " at address 0x%" PRIx64, address);
    session->observations.write({{"crash", Severity::kFatal}, -1, is_access ? address : 0}, message);
}

void note_failure() {
    // The timeout fails the launch from a signal handler, which must not allocate.
    if (session != nullptr && !session->has_timed_out) session->checks.save_log();
}

void show_fault_to_debugger(const char* message) {
    if (session == nullptr || session->settings.debugger_parent == 0) return;
    std::fprintf(stderr, "%s\n", message);
    // This process ignores the signal, but a debugger stops at it.
    std::raise(SIGINT);
}

}  // namespace sim
