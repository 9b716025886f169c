// Checks each access to GM against the launch's tensors.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "checks/observations.h"
#include "device/written_ranges.h"
#include "msdump_sim/kernel_abi.h"

namespace sim {

struct Tensor {
    uint64_t start = 0;
    uint64_t size = 0;
    std::string name;
    // Above `size` if the capture holds only the tensor's start: how far the rest may go.
    uint64_t reach = 0;
    // What the launch leaves in it is no result.
    bool is_workspace = false;
    // Another tensor shares some of its bytes.
    bool has_overlap = false;
    // One bit for each MSDUMP_ACCESS_ value that has been noted.
    unsigned noted = 0;

    bool holds(uint64_t address, uint64_t bytes) const {
        return address - start <= size && bytes <= size - (address - start);
    }
};

struct TensorAccess {
    const char* call;
    int how;
    uint64_t origin;
    uint64_t address;
    uint64_t bytes;
    // 0 for a kernel that runs its own instructions.
    Site site = 0;
};

class TensorChecks {
public:
    // A read that went outside its tensor.
    struct Overread {
        int finding;
        const Tensor* tensor;
    };

    TensorChecks(const MsdumpKernelLaunch& launch, std::vector<Tensor> tensors, uint64_t watched,
                 Observations& observations);

    // `phase` counts the barriers that a kernel which runs its own instructions has passed.
    void enter_block(uint32_t block, uint32_t phase = 0);
    std::optional<Overread> check(const TensorAccess& access);
    void finish() const;

    const std::vector<Tensor>& tensors() const { return tensors_; }

    // Of the tensor nearest to `address`, or -1.
    int number_at(uint64_t address);

private:
    Tensor* tensor_of(const TensorAccess& access);
    int number_of(const Tensor& tensor) const { return static_cast<int>(&tensor - tensors_.data()); }
    std::string prefix(const TensorAccess& access) const { return prefix_of(block_, access.call); }
    void note_first(Tensor& tensor, const TensorAccess& access);
    void check_conflicts(const Tensor& tensor, const TensorAccess& access);
    int report_outside(const Tensor& tensor, const TensorAccess& access);
    bool is_in_padding(const Tensor& tensor, const TensorAccess& access) const;
    bool is_in_allocation_of(const Tensor& tensor, const TensorAccess& access) const;

    const MsdumpKernelLaunch& launch_;
    std::vector<Tensor> tensors_;
    // The first tensor at each address.
    std::unordered_map<uint64_t, Tensor*> by_start_;
    // The tensor of the latest origin that is not the start of one.
    Tensor* latest_ = nullptr;
    // The address whose last writer the replay wants to know.
    uint64_t watched_;
    Site last_writer_ = 0;
    std::string last_writer_text_;
    Observations& observations_;
    WrittenRanges written_;
    uint32_t block_ = 0;
    uint32_t phase_ = 0;
};

}  // namespace sim
