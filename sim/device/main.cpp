// msdump-sim-device SOCKET MEMORY_FILE: runs the kernels of one stream. The runtime starts it.
//
// This process is the keeper. Its child runs the kernels, so whatever a kernel does, the keeper can still end
// it and tell the host how it ended.
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

#include "device/runner.h"

namespace {

int parse_descriptor(const char* text) {
    char* end = nullptr;
    const long number = std::strtol(text, &end, 10);
    return end != text && *end == '\0' ? static_cast<int>(number) : -1;
}

void drop_inherited_descriptors(int socket, int memory_file) {
    if (DIR* folder = opendir("/proc/self/fd")) {
        while (const dirent* entry = readdir(folder)) {
            const int number = parse_descriptor(entry->d_name);
            if (number > STDERR_FILENO && number != socket && number != memory_file &&
                number != dirfd(folder))
                close(number);
        }
        closedir(folder);
    }
    // Each open takes the lowest free number, which also fills in for an output that the host has closed.
    close(STDIN_FILENO);
    int null_device = -1;
    do {
        null_device = open("/dev/null", O_RDWR);
    } while (null_device >= 0 && null_device <= STDERR_FILENO);
    close(null_device);
}

void reset_signals() {
    std::signal(SIGCHLD, SIG_DFL);
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
}

void wait_for_hangup(int socket) {
    pollfd watched{socket, POLLRDHUP, 0};
    while (poll(&watched, 1, -1) < 0 && errno == EINTR) {
    }
}

// The host locks the memory file for life. Unlike its end of the socket, no forked child shares that lock.
void wait_for_host_exit(int memory_file) {
    struct flock lock{};
    lock.l_type = F_RDLCK;
    while (fcntl(memory_file, F_SETLKW, &lock) != 0) {
        if (errno != EINTR) pause();
    }
}

void kill_after(void (*wait)(int), int descriptor, pid_t runner) {
    std::thread([=] {
        wait(descriptor);
        kill(runner, SIGKILL);
    }).detach();
}

std::string describe_signal(int signal) {
    return "signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

std::string describe(const sim::Fault& fault, const siginfo_t& end) {
    if (fault.signal == SIGSEGV || fault.signal == SIGBUS) {
        char address[32];
        std::snprintf(address, sizeof address, " at address 0x%lx", fault.address);
        return describe_signal(fault.signal) + address;
    }
    if (fault.signal != 0) return describe_signal(fault.signal);
    if (fault.message[0] != '\0') return {fault.message, strnlen(fault.message, sizeof fault.message)};
    if (end.si_code == CLD_EXITED) return "it called exit with status " + std::to_string(end.si_status);
    return describe_signal(end.si_status);
}

}  // namespace

int main(int argc, char** argv) {
    const int socket = argc == 3 ? parse_descriptor(argv[1]) : -1;
    const int memory_file = argc == 3 ? parse_descriptor(argv[2]) : -1;
    if (socket < 0 || memory_file < 0) {
        std::fputs("msdump-sim-device is started by the simulated runtime; do not run it directly\n", stderr);
        return 2;
    }
    drop_inherited_descriptors(socket, memory_file);
    reset_signals();
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);

    void* shared =
        mmap(nullptr, sizeof(sim::Fault), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return 1;
    sim::Fault& fault = *static_cast<sim::Fault*>(shared);
    const pid_t keeper = getpid();
    const pid_t runner = fork();
    if (runner < 0) return 1;
    if (runner == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != keeper) return 1;
        sim::run_launches(socket, memory_file, fault);
    }

    kill_after(wait_for_hangup, socket, runner);
    kill_after(wait_for_host_exit, memory_file, runner);
    // The runner is not reaped yet, so that its id cannot pass to a stranger while it may still be killed.
    siginfo_t end{};
    while (waitid(P_PID, static_cast<id_t>(runner), &end, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    const std::string text = describe(fault, end);
    const sim::LaunchReply reply{static_cast<uint32_t>(text.size())};
    if (sim::send_all(socket, &reply, sizeof reply)) sim::send_all(socket, text.data(), text.size());
    _exit(0);
}
