#include "runtime/core/spawn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "runtime/core/error.h"

namespace sim {
namespace {

constexpr size_t kCloneStackSize = size_t{256} << 10U;
// The caller sleeps until the clone execs or exits. With no exit signal, a plain wait ignores the clone.
constexpr int kQuietClone = CLONE_VM | CLONE_VFORK;

char library_path[PATH_MAX];

// At load, because the path may be relative to a folder that the program leaves.
[[gnu::constructor]] void locate_library() {
    Dl_info library{};
    if (dladdr(library_path, &library) == 0 || realpath(library.dli_fname, library_path) == nullptr)
        library_path[0] = '\0';
}

std::string device_program() {
    const std::string path = library_path;
    return path.substr(0, path.rfind('/')) + "/../bin/msdump-sim-device";
}

struct SpawnRequest {
    char* const* arguments;
    char* const* environment;
    int kept_descriptors[2];
    char* grandchild_stack;
    int error;
};

int become_device(void* shared) {
    auto& request = *static_cast<SpawnRequest*>(shared);
    setsid();
    for (const int descriptor : request.kept_descriptors) fcntl(descriptor, F_SETFD, 0);
    execve(request.arguments[0], request.arguments, request.environment);
    request.error = errno;
    return 1;
}

// An exec turns any clone into an ordinary child, hence this go-between, which never execs.
int start_grandchild(void* shared) {
    auto& request = *static_cast<SpawnRequest*>(shared);
    if (clone(become_device, request.grandchild_stack, kQuietClone, shared) < 0) request.error = errno;
    return 0;
}

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (size_t index = 0; index < texts.size(); ++index)
        pointers[index] = const_cast<char*>(texts[index].c_str());
    return pointers;
}

}  // namespace

std::vector<std::string> device_environment() {
    std::vector<std::string> variables;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string_view name(*entry, std::strcspn(*entry, "="));
        if (name != "LD_PRELOAD" && name != "LD_AUDIT") variables.emplace_back(*entry);
    }
    return variables;
}

void spawn_device(int socket, int memory_file, const std::vector<std::string>& environment) {
    const std::vector<std::string> command{device_program(), std::to_string(socket),
                                           std::to_string(memory_file)};
    const std::vector<char*> arguments = null_terminated(command);
    const std::vector<char*> variables = null_terminated(environment);
    std::vector<char> stacks(2 * kCloneStackSize);
    SpawnRequest request{
        arguments.data(), variables.data(), {socket, memory_file}, stacks.data() + kCloneStackSize, 0};
    const pid_t go_between = clone(start_grandchild, stacks.data() + stacks.size(), kQuietClone, &request);
    if (go_between < 0) {
        request.error = errno;
    } else {
        waitpid(go_between, nullptr, __WALL);
    }
    if (request.error != 0) {
        fail_aloud(ACL_ERROR_RT_INTERNAL_ERROR,
                   "cannot start " + command[0] + ": " + std::strerror(request.error));
    }
}

}  // namespace sim
