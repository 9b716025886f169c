// Each of the ways into torch_npu's queue, with a queue that runs a task at once on a new thread.
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include "acl/acl.h"

using Task = std::function<int()>;

static int last_status;

static void run_elsewhere(Task task) {
    std::thread([&] {
        aclrtSetDevice(0);
        last_status = task();
    }).join();
}

namespace c10_npu {
class NPUStream;
}

namespace at_npu::native {
struct OpCommand {
    [[gnu::noipa]] static void RunOpApi(const std::string&, Task, bool);
    [[gnu::noipa]] static void RunOpApiV2(const std::string&, const Task&, bool);
    [[gnu::noipa]] static void RunOpApiV3(const std::string&, const Task&, bool, c10_npu::NPUStream*);
    [[gnu::noipa]] OpCommand& SetCustomHandler(Task);
    Task handler;
};

void OpCommand::RunOpApi(const std::string&, Task task, bool) { run_elsewhere(task); }

// torch_npu takes the task away from its caller too.
void OpCommand::RunOpApiV2(const std::string& name, const Task& task, bool) {
    if (name == "refused") throw std::runtime_error(name);
    run_elsewhere(std::move(const_cast<Task&>(task)));
}

void OpCommand::RunOpApiV3(const std::string&, const Task& task, bool, c10_npu::NPUStream*) {
    run_elsewhere(task);
}

OpCommand& OpCommand::SetCustomHandler(Task task) {
    handler = task;
    return *this;
}
}  // namespace at_npu::native

using at_npu::native::OpCommand;

static const auto token = std::make_shared<int>(7);
static Task kept;

// Returns the status of the task, which is 7 if its launch succeeded, or -1 after an exception.
extern "C" int queue_launch(const char* way, aclrtFuncHandle function, aclrtStream stream) {
    const std::string name = way;
    const auto launch = [function, stream, held = token] {
        uint64_t word = 0;
        return *held + aclrtLaunchKernelWithHostArgs(function, 1, stream, nullptr, &word, 8, nullptr, 0);
    };
    if (name == "first") {
        OpCommand::RunOpApi(name, launch, false);
    } else if (name == "kept") {
        if (!kept) kept = launch;
        OpCommand::RunOpApiV3(name, kept, false, nullptr);
    } else if (name == "handler") {
        run_elsewhere(OpCommand().SetCustomHandler(launch).handler);
    } else {
        try {
            OpCommand::RunOpApiV2(name, launch, false);
        } catch (const std::runtime_error&) {
            return -1;
        }
    }
    return last_status;
}

extern "C" int count_leaked_tasks() {
    kept = nullptr;
    return static_cast<int>(token.use_count()) - 1;
}
