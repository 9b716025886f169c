#include "checks/tensor_checks.h"

#include "device/protocol.h"

namespace sim {
namespace {

// aclrtMalloc rounds a size up to this, and adds as much again.
constexpr uint64_t kPaddingUnit = 32;
// A pointer further than this from every tensor is not taken to come from one.
constexpr uint64_t kMaxDistance = uint64_t{1} << 32U;

bool writes(const TensorAccess& access) {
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
    std::vector<Tensor*> sorted;
    sorted.reserve(tensors_.size());
    for (Tensor& tensor : tensors_) sorted.push_back(&tensor);
    std::sort(sorted.begin(), sorted.end(),
              [](const Tensor* left, const Tensor* right) { return left->start < right->start; });
    Tensor* furthest = nullptr;
    for (Tensor* tensor : sorted) {
        if (furthest != nullptr && furthest->holds(tensor->start, 1))
            furthest->has_overlap = tensor->has_overlap = true;
        if (furthest == nullptr || tensor->start + tensor->size > furthest->start + furthest->size)
            furthest = tensor;
    }
}

void TensorChecks::enter_block(uint32_t block, uint32_t phase) {
    if (phase != phase_) written_.clear();
    block_ = block;
    phase_ = phase;
}

std::optional<TensorChecks::Overread> TensorChecks::check(const TensorAccess& access) {
    // Placeholder data, such as tiling, lies in the argument block.
    if (access.origin - reinterpret_cast<uint64_t>(launch_.args) < launch_.args_size) return std::nullopt;
    Tensor* tensor = tensor_of(access);
    if (tensor == nullptr) {
        if (access.how != MSDUMP_ACCESS_BIND)
            observations_.add({{"far-access", Severity::kFact, access.site}, -1, access.address},
                              [] { return ""; });
        if (access.how == MSDUMP_ACCESS_READ) {
            observations_.add({{"out-of-bounds-read", Severity::kWarning, access.site}}, [&] {
                return prefix(access) +
                       "reads through a pointer that is not in or near any tensor of the launch";
            });
        }
        return std::nullopt;
    }
    note_first(*tensor, access);
    if (access.how == MSDUMP_ACCESS_BIND) return std::nullopt;
    std::optional<Overread> overread;
    if (!tensor->holds(access.address, access.bytes)) {
        const int finding = report_outside(*tensor, access);
        if (access.how == MSDUMP_ACCESS_READ) overread = {finding, tensor};
    }
    // The engine's kernels get the check for races in place of this.
    if (access.how == MSDUMP_ACCESS_WRITE && access.site == 0 && launch_.block_count > 1)
        check_conflicts(*tensor, access);
    if (access.how != MSDUMP_ACCESS_READ && watched_ - access.address < access.bytes) {
        last_writer_ = access.site != 0 ? access.site : observations_.running_site();
        last_writer_text_ = prefix(access);
    }
    return overread;
}

void TensorChecks::finish() const {
    if (last_writer_ != 0)
        observations_.write({{"last-writer", Severity::kFact, last_writer_}}, last_writer_text_.c_str());
}

int TensorChecks::number_at(uint64_t address) {
    const Tensor* const tensor = tensor_of({"", MSDUMP_ACCESS_READ, address, address, 1});
    return tensor != nullptr ? number_of(*tensor) : -1;
}

// The nearest to where the GlobalTensor was pointed. Of tensors that overlap there, any may be meant.
Tensor* TensorChecks::tensor_of(const TensorAccess& access) {
    // A launch may have thousands of tensors, and nearly every access starts from one of their addresses.
    const auto exact = by_start_.find(access.origin);
    if (exact != by_start_.end() && exact->second->holds(access.address, std::max<uint64_t>(access.bytes, 1)))
        return exact->second;
    if (latest_ != nullptr && latest_->holds(access.origin, 1) &&
        latest_->holds(access.address, access.bytes) && !latest_->has_overlap)
        return latest_;
    const auto rank = [&](const Tensor& tensor) {
        return std::tuple(distance(tensor, access.origin), !tensor.holds(access.address, access.bytes),
                          ~tensor.start);
    };
    const auto best =
        std::min_element(tensors_.begin(), tensors_.end(),
                         [&](const Tensor& left, const Tensor& right) { return rank(left) < rank(right); });
    latest_ = best == tensors_.end() || distance(*best, access.origin) > kMaxDistance ? nullptr : &*best;
    return latest_;
}

// These give a place to findings that only the replay can make.
void TensorChecks::note_first(Tensor& tensor, const TensorAccess& access) {
    static constexpr const char* kNotes[] = {nullptr, "first-write", "first-atomic", "first-reference",
                                             "first-binding"};
    const auto how = static_cast<unsigned>(access.how);
    if (how >= std::size(kNotes) || kNotes[how] == nullptr || (tensor.noted >> how & 1U) != 0) return;
    tensor.noted |= 1U << how;
    observations_.write({{kNotes[how], Severity::kFact, access.site}, number_of(tensor)},
                        prefix(access).c_str());
}

void TensorChecks::check_conflicts(const Tensor& tensor, const TensorAccess& access) {
    const auto conflict = written_.add(access.address, access.address + access.bytes, block_);
    if (!conflict) return;
    observations_.add({{"write-conflict", Severity::kWarning}, number_of(tensor)}, [&] {
        return prefix(access) + "writes " + offset_in(tensor, conflict->address) + ", which block " +
               std::to_string(conflict->block) + " also writes, with no SyncAll between them";
    });
}

int TensorChecks::report_outside(const Tensor& tensor, const TensorAccess& access) {
    const char* verb = writes(access)                     ? "writes "
                       : access.how == MSDUMP_ACCESS_READ ? "reads "
                                                          : "refers to ";
    const auto describe = [&] {
        return prefix(access) + verb + std::to_string(access.bytes) + " bytes at " +
               offset_in(tensor, access.address) + ", which has " + std::to_string(tensor.size) + " bytes";
    };
    if (access.how != MSDUMP_ACCESS_READ && !is_in_allocation_of(tensor, access)) {
        const std::string message = describe();
        observations_.write(
            {{"out-of-bounds-write", Severity::kFatal, access.site}, number_of(tensor), access.address},
            message.c_str());
        launch_.fail(message.c_str());
    }
    // The replay keeps a margin around each tensor, so the kernel can go on and show its other mistakes.
    const char* kind = !writes(access)                 ? "out-of-bounds-read"
                       : is_in_padding(tensor, access) ? "padding-write"
                                                       : "out-of-bounds-write";
    return observations_.add({{kind, Severity::kWarning, access.site}, number_of(tensor), access.address},
                             describe);
}

bool TensorChecks::is_in_padding(const Tensor& tensor, const TensorAccess& access) const {
    const Tensor padded{tensor.start, round_up(tensor.size, kPaddingUnit) + kPaddingUnit, {}};
    const uint64_t first_outside = std::max(access.address, tensor.start + tensor.size);
    const auto is_hit = [&](const Tensor& other) {
        return other.start < access.address + access.bytes && first_outside < other.start + other.size;
    };
    return padded.holds(access.address, access.bytes) &&
           std::none_of(tensors_.begin(), tensors_.end(), is_hit);
}

bool TensorChecks::is_in_allocation_of(const Tensor& tensor, const TensorAccess& access) const {
    Tensor allocation;
    return launch_.find_allocation(tensor.start, &allocation.start, &allocation.size) != 0 &&
           allocation.holds(access.address, access.bytes);
}

}  // namespace sim
