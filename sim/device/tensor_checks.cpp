#include "device/tensor_checks.h"

#include "device/protocol.h"

namespace sim {
namespace {

// aclrtMalloc rounds a size up to this, and adds as much again.
constexpr uint64_t kPaddingUnit = 32;
// A pointer further than this from every tensor is not taken to come from one.
constexpr uint64_t kMaxDistance = uint64_t{1} << 32U;

bool writes(const Access& access) {
    return access.how == MSDUMP_ACCESS_WRITE || access.how == MSDUMP_ACCESS_ATOMIC;
}

uint64_t distance(const Tensor& tensor, uint64_t address) {
    if (tensor.holds(address, 1)) return 0;
    if (address - tensor.start < tensor.reach) return 1;
    return address < tensor.start ? tensor.start - address : address - (tensor.start + tensor.size) + 1;
}

std::string offset_in(const Tensor& tensor, uint64_t address) {
    return "offset " + std::to_string(static_cast<int64_t>(address - tensor.start)) + " of " + tensor.name;
}

}  // namespace

TensorChecks::TensorChecks(const MsdumpKernelLaunch& launch, std::vector<Tensor> tensors, uint64_t watched,
                           Observations& observations)
    : launch_(launch), tensors_(std::move(tensors)), watched_(watched), observations_(observations) {
    for (Tensor& tensor : tensors_) by_start_.emplace(tensor.start, &tensor);
}

void TensorChecks::enter_block(uint32_t block, uint32_t phase) {
    if (phase != phase_) written_.clear();
    block_ = block;
    phase_ = phase;
}

void TensorChecks::check(const Access& access) {
    // Placeholder data, such as tiling, lies in the argument block.
    if (access.origin - reinterpret_cast<uint64_t>(launch_.args) < launch_.args_size) return;
    Tensor* tensor = tensor_of(access);
    if (tensor == nullptr) {
        if (access.how != MSDUMP_ACCESS_BIND)
            observations_.warn("far-access", -1, 0, [] { return ""; }, access.address);
        if (access.how == MSDUMP_ACCESS_READ) {
            observations_.warn("out-of-bounds-read", -1, 0, [&] {
                return prefix(access) + "reads through a pointer that is near none of the launch's tensors";
            });
        }
        return;
    }
    note_first(*tensor, access);
    if (access.how == MSDUMP_ACCESS_BIND) return;
    if (!tensor->holds(access.address, access.bytes)) report_outside(*tensor, access);
    if (access.how == MSDUMP_ACCESS_WRITE && launch_.block_count > 1) check_conflicts(*tensor, access);
    if (access.how != MSDUMP_ACCESS_READ && watched_ - access.address < access.bytes) {
        last_writer_ = observations_.call_stack();
        last_writer_text_ = prefix(access);
    }
}

void TensorChecks::finish() const {
    if (!last_writer_text_.empty())
        observations_.write("last-writer", false, -1, last_writer_, last_writer_text_.c_str());
}

// The nearest to where the GlobalTensor was pointed. Of tensors that overlap there, any may be meant.
Tensor* TensorChecks::tensor_of(const Access& access) {
    // A launch may have thousands of tensors, and nearly every access starts from one of their addresses.
    const auto exact = by_start_.find(access.origin);
    if (exact != by_start_.end() && exact->second->holds(access.address, std::max<uint64_t>(access.bytes, 1)))
        return exact->second;
    const auto rank = [&](const Tensor& tensor) {
        return std::tuple(distance(tensor, access.origin), !tensor.holds(access.address, access.bytes),
                          ~tensor.start);
    };
    const auto best =
        std::min_element(tensors_.begin(), tensors_.end(),
                         [&](const Tensor& left, const Tensor& right) { return rank(left) < rank(right); });
    return best == tensors_.end() || distance(*best, access.origin) > kMaxDistance ? nullptr : &*best;
}

std::string TensorChecks::prefix(const Access& access) const {
    return "block " + std::to_string(block_) + ": " + access.call + ": ";
}

// These give a place to findings that only the replay can make.
void TensorChecks::note_first(Tensor& tensor, const Access& access) {
    static constexpr const char* kNotes[] = {nullptr, "first-write", "first-atomic", "first-reference",
                                             "first-binding"};
    const auto how = static_cast<unsigned>(access.how);
    if (how >= std::size(kNotes) || kNotes[how] == nullptr || (tensor.noted >> how & 1U) != 0) return;
    tensor.noted |= 1U << how;
    observations_.write(kNotes[how], false, number_of(tensor), observations_.call_stack(),
                        prefix(access).c_str());
}

void TensorChecks::check_conflicts(const Tensor& tensor, const Access& access) {
    const auto conflict = written_.add(access.address, access.address + access.bytes, block_);
    if (!conflict) return;
    observations_.warn("write-conflict", number_of(tensor), 0, [&] {
        return prefix(access) + "writes " + offset_in(tensor, conflict->address) + ", which block " +
               std::to_string(conflict->block) + " also writes, with no SyncAll between them";
    });
}

void TensorChecks::report_outside(const Tensor& tensor, const Access& access) {
    const char* verb = writes(access)                     ? "writes "
                       : access.how == MSDUMP_ACCESS_READ ? "reads "
                                                          : "refers to ";
    const auto describe = [&] {
        return prefix(access) + verb + std::to_string(access.bytes) + " bytes at " +
               offset_in(tensor, access.address) + ", which has " + std::to_string(tensor.size);
    };
    if (access.how != MSDUMP_ACCESS_READ && !is_in_allocation_of(tensor, access)) {
        const std::string message = describe();
        observations_.write("out-of-bounds-write", true, number_of(tensor), observations_.call_stack(),
                            message.c_str(), access.address);
        launch_.fail(message.c_str());
    }
    // The replay keeps a margin around each tensor, so the kernel can go on and show its other mistakes.
    const char* kind = !writes(access)                 ? "out-of-bounds-read"
                       : is_in_padding(tensor, access) ? "padding-write"
                                                       : "out-of-bounds-write";
    observations_.warn(kind, number_of(tensor), 0, describe, access.address);
}

bool TensorChecks::is_in_padding(const Tensor& tensor, const Access& access) const {
    const Tensor padded{tensor.start, round_up(tensor.size, kPaddingUnit) + kPaddingUnit, {}};
    const uint64_t first_outside = std::max(access.address, tensor.start + tensor.size);
    const auto is_hit = [&](const Tensor& other) {
        return other.start < access.address + access.bytes && first_outside < other.start + other.size;
    };
    return padded.holds(access.address, access.bytes) &&
           std::none_of(tensors_.begin(), tensors_.end(), is_hit);
}

bool TensorChecks::is_in_allocation_of(const Tensor& tensor, const Access& access) const {
    Tensor allocation;
    return launch_.find_allocation(tensor.start, &allocation.start, &allocation.size) != 0 &&
           allocation.holds(access.address, access.bytes);
}

}  // namespace sim
