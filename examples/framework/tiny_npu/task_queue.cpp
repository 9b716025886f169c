// The native part of tiny_npu: the task queue, and what an operator does on the queue's thread.
#include <pthread.h>

#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_executor.h"
#include "dump/adump_pub.h"
#include "operator_record.h"

namespace {

using Task = std::function<int()>;

// Its thread is as far behind as it can be: it works only when the queue is full, or somebody waits for it.
class TaskQueue {
public:
    explicit TaskQueue(int32_t device) {
        std::thread([this, device] {
            pthread_setname_np(pthread_self(), "acl_thread");
            aclrtSetDevice(device);
            serve();
        }).detach();
    }

    void put(const Task& task) {
        std::unique_lock<std::mutex> lock(mutex_);
        tasks_.push_back(task);
        if (tasks_.size() >= kCapacity) wait_until_empty(lock);
    }

    // Returns the first error since the last call.
    int drain() {
        std::unique_lock<std::mutex> lock(mutex_);
        wait_until_empty(lock);
        const int error = error_;
        error_ = 0;
        return error;
    }

private:
    static constexpr size_t kCapacity = 4096;

    void wait_until_empty(std::unique_lock<std::mutex>& lock) {
        if (tasks_.empty()) return;
        is_awaited_ = true;
        changed_.notify_all();
        changed_.wait(lock, [this] { return !is_awaited_; });
    }

    void serve() {
        std::unique_lock<std::mutex> lock(mutex_);
        while (true) {
            changed_.wait(lock, [this] { return is_awaited_; });
            for (; !tasks_.empty(); tasks_.pop_front()) {
                if (error_ == 0) error_ = tasks_.front()();
            }
            is_awaited_ = false;
            changed_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Task> tasks_;
    bool is_awaited_ = false;
    int error_ = 0;
};

// It is null with TASK_QUEUE_ENABLE=0. It is never destroyed, because its thread outlives main.
TaskQueue* queue;
int direct_error;

void submit(const Task& task) {
    if (queue != nullptr)
        queue->put(task);
    else if (direct_error == 0)
        direct_error = task();
}

// Writes each tensor's size and then its shape, and returns the index that names the record.
uint64_t write_size_record(const Launch& launch) {
    std::vector<uint64_t> words;
    for (uint32_t i = 0; i < launch.operand_count; i++) words.push_back(launch.operands[i].bytes);
    for (uint32_t i = 0; i < launch.operand_count; i++) {
        const Operand& operand = launch.operands[i];
        words.push_back(operand.rank);
        words.insert(words.end(), operand.shape, operand.shape + operand.rank);
    }
    uint64_t index = 0;
    if (void* record = Adx::AdumpGetDFXInfoAddrForDynamic(words.size(), index))
        std::memcpy(record, words.data(), words.size() * sizeof(uint64_t));
    return index;
}

// The block holds the addresses, a placeholder for the tiling, the tiling, and the size record's index.
int launch_kernel(const Launch& launch, aclrtStream stream) {
    std::vector<uint64_t> block;
    for (uint32_t i = 0; i < launch.operand_count; i++) block.push_back(launch.operands[i].address);
    aclrtPlaceHolderInfo tiling = {launch.operand_count * 8, launch.operand_count * 8 + 8};
    block.insert(block.end(), {0, launch.tiling[0], launch.tiling[1], write_size_record(launch)});
    return aclrtLaunchKernelWithHostArgs(launch.function, 1, stream, nullptr, block.data(), block.size() * 8,
                                         &tiling, 1);
}

struct Plan {
    const std::string& api;
    const std::vector<Launch>& launches;
};

aclnnStatus launch_plan(void* data, aclrtStream stream) {
    const Plan& plan = *static_cast<const Plan*>(data);
    const bool is_described = wants_operator_records(stream);
    for (const Launch& launch : plan.launches) {
        if (const int error = launch_kernel(launch, stream)) return error;
        if (is_described) write_operator_record(plan.api, launch);
    }
    return ACLNN_SUCCESS;
}

}  // namespace

// Every operator enters the queue here. The symbol is that of torch_npu's function for the same job.
namespace at_npu::native {
struct OpCommand {
    [[gnu::noipa]] static void RunOpApiV2(const std::string& name, const Task& task, bool sync);
};

void OpCommand::RunOpApiV2(const std::string& /*name*/, const Task& task, bool sync) {
    submit(task);
    if (sync && queue != nullptr) direct_error = queue->drain();
}
}  // namespace at_npu::native

extern "C" {

void start_queue(int32_t device) { queue = new TaskQueue(device); }

int drain_queue() {
    const int error = direct_error;
    direct_error = 0;
    return error != 0 || queue == nullptr ? error : queue->drain();
}

void queue_operator(const char* name, aclrtStream stream, const Launch* first_launch, size_t launch_count,
                    aclTensor* const* first_tensor, size_t tensor_count) {
    const std::vector<Launch> launches(first_launch, first_launch + launch_count);
    const std::vector<aclTensor*> tensors(first_tensor, first_tensor + tensor_count);
    const std::string api = name;
    const auto second_phase = [=] {
        Plan plan = {api, launches};
        aclOpExecutor executor = {launch_plan, &plan};
        InitL2Phase2Context(api.c_str(), &executor);
        const int error = CommonOpExecutorRun(nullptr, 0, &executor, stream);
        for (aclTensor* tensor : tensors) aclDestroyTensor(tensor);
        return error;
    };
    at_npu::native::OpCommand::RunOpApiV2(api, second_phase, false);
}

// Copies share the queue with operators, but do not pass through OpCommand.
void queue_copy(void* to, const void* from, size_t bytes, aclrtMemcpyKind kind, aclrtStream stream) {
    submit([=] { return aclrtMemcpyAsync(to, bytes, from, bytes, kind, stream); });
}
}
