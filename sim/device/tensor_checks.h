// Checks each access of a GlobalTensor against the launch's tensors, and against what other blocks wrote.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "device/observations.h"
#include "device/written_ranges.h"
#include "msdump_sim/kernel_abi.h"

namespace sim {

struct Tensor {
    uint64_t start = 0;
    uint64_t size = 0;
    std::string name;
    // Above `size` if the capture holds only the tensor's start: how far the rest may go.
    uint64_t reach = 0;
    // One bit for each MSDUMP_ACCESS_ value that has been noted.
    unsigned noted = 0;

    bool holds(uint64_t address, uint64_t bytes) const {
        return address - start <= size && bytes <= size - (address - start);
    }
};

struct Access {
    const char* call;
    int how;
    uint64_t origin;
    uint64_t address;
    uint64_t bytes;
};

class TensorChecks {
public:
    TensorChecks(const MsdumpKernelLaunch& launch, std::vector<Tensor> tensors, uint64_t watched,
                 Observations& observations);

    void enter_block(uint32_t block, uint32_t phase);
    void check(const Access& access);
    void finish() const;

private:
    Tensor* tensor_of(const Access& access);
    int number_of(const Tensor& tensor) const { return static_cast<int>(&tensor - tensors_.data()); }
    std::string prefix(const Access& access) const;
    void note_first(Tensor& tensor, const Access& access);
    void check_conflicts(const Tensor& tensor, const Access& access);
    void report_outside(const Tensor& tensor, const Access& access);
    bool is_in_padding(const Tensor& tensor, const Access& access) const;
    bool is_in_allocation_of(const Tensor& tensor, const Access& access) const;

    const MsdumpKernelLaunch& launch_;
    std::vector<Tensor> tensors_;
    // The first tensor at each address.
    std::unordered_map<uint64_t, Tensor*> by_start_;
    // The address whose last writer the replay wants to know.
    uint64_t watched_;
    CallStack last_writer_{};
    std::string last_writer_text_;
    Observations& observations_;
    WrittenRanges written_;
    uint32_t block_ = 0;
    uint32_t phase_ = 0;
};

}  // namespace sim
