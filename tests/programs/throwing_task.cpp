// A queued task whose aclnn call throws after its launch. The queue's thread catches that, and launches
// again.
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>

#include "aclnn/opdev/op_executor.h"

using Task = std::function<int()>;

static aclrtFuncHandle kernel;
static aclrtStream queues_stream;

static void launch() {
    uint64_t word = 0;
    aclrtLaunchKernelWithHostArgs(kernel, 1, queues_stream, nullptr, &word, sizeof word, nullptr, 0);
}

namespace at_npu::native {
struct OpCommand {
    [[gnu::noipa]] static void RunOpApiV2(const std::string&, const Task&, bool);
};

void OpCommand::RunOpApiV2(const std::string&, const Task& task, bool) {
    std::thread([&] {
        aclrtSetDevice(0);
        try {
            task();
        } catch (const std::runtime_error&) {
            launch();
        }
    }).join();
}
}  // namespace at_npu::native

static aclnnStatus launch_and_throw(void*, aclrtStream) {
    launch();
    throw std::runtime_error("no room for the record");
}

static int second_phase() {
    aclOpExecutor executor = {launch_and_throw, nullptr};
    InitL2Phase2Context("aclnnThrow", &executor);
    return CommonOpExecutorRun(nullptr, 0, &executor, queues_stream);
}

extern "C" void throw_then_launch(aclrtFuncHandle function, aclrtStream stream) {
    kernel = function;
    queues_stream = stream;
    at_npu::native::OpCommand::RunOpApiV2("aclnnThrow", second_phase, false);
}
