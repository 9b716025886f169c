// The one loop behind every element-wise instruction. An instruction supplies only what it does to a lane.
#pragma once

#include <type_traits>

#include "float16.h"
#include "mask.h"
#include "repeat_params.h"
#include "tensor.h"

// Both expect the name of the call and the type to test.
#define MSDUMP_REQUIRE_TYPES(Name, Element, ...) \
    static_assert(msdump_sim::is_one_of<Element, __VA_ARGS__>, #Name " takes only " #__VA_ARGS__)
#define MSDUMP_REQUIRE_16_OR_32_BITS(Name, Element) \
    static_assert(sizeof(Element) == 2 || sizeof(Element) == 4, #Name " takes only 16-bit and 32-bit types")

namespace msdump_sim {

template <typename Element, typename... Allowed>
inline constexpr bool is_one_of = (std::is_same_v<Element, Allowed> || ...);

// Keeps a scalar operand out of deduction, so that `Adds(dst, src, 1.5, n)` takes its type from the tensors.
template <typename Element>
using Scalar = std::enable_if_t<true, Element>;

// In data blocks, from start to start. The default is a contiguous operand of any width.
struct Strides {
    static constexpr uint32_t kContiguous = ~0U;

    uint32_t block = 1;
    uint32_t repeat = kContiguous;
};

// Moves the lanes of one repeat between UB and a packed array, touching only those that are on.
// It is no template, which keeps each instruction quick to compile.
class OperandBytes {
public:
    [[gnu::noinline]] OperandBytes(const Lanes& lanes, const LocalAddress& address, uint32_t lane_bits,
                                   Strides strides)
        : lanes_(lanes), address_(address), lane_bits_(lane_bits), block_stride_(strides.block) {
        const uint64_t packed = bytes_of(lanes.per_repeat);
        repeat_bytes_ = strides.repeat == Strides::kContiguous ? packed : strides.repeat * kDataBlockBytes;
        contiguous_ = strides.block == 1 && repeat_bytes_ == packed && lanes.has_full_mask();
        if (lanes.repeats != 0) address.aligned(lanes.call);
    }

    // The result points either into UB or at `spare`.
    [[gnu::noinline]] const void* load(uint64_t repeat, void* spare) {
        auto* packed = static_cast<uint8_t*>(spare);
        if (!contiguous_) {
            for_each_run(repeat, [&](const LocalAddress& run, uint64_t start, uint64_t bytes) {
                __builtin_memcpy(packed + start, run.readable(lanes_.call, bytes), bytes);
            });
            return spare;
        }
        const uint8_t* values = source_at(repeat);
        // The loop works in groups of lanes, so it may look past the end of a short repeat.
        const uint32_t end = lanes_.end(repeat);
        return end == lanes_.per_repeat ? values : __builtin_memcpy(spare, values, bytes_of(end));
    }

    [[gnu::noinline]] void store(uint64_t repeat, const void* values) {
        const auto* packed = static_cast<const uint8_t*>(values);
        if (!contiguous_) {
            for_each_run(repeat, [&](const LocalAddress& run, uint64_t start, uint64_t bytes) {
                __builtin_memcpy(run.writable(lanes_.call, bytes), packed + start, bytes);
            });
            return;
        }
        __builtin_memcpy(target_at(repeat), packed, bytes_of(lanes_.end(repeat)));
    }

    bool is_contiguous() const { return contiguous_; }

    // These two are for a contiguous operand.
    const uint8_t* source_at(uint64_t repeat) {
        if (source_ == nullptr) source_ = address_.readable(lanes_.call, bytes_of(lanes_.total));
        return source_ + repeat * repeat_bytes_;
    }

    uint8_t* target_at(uint64_t repeat) {
        if (target_ == nullptr) target_ = address_.writable(lanes_.call, bytes_of(lanes_.total));
        return target_ + repeat * repeat_bytes_;
    }

private:
    uint64_t bytes_of(uint64_t lanes) const { return (lanes * lane_bits_ + 7) / 8; }

    // A run is a stretch of lanes that are on and lie side by side in UB.
    template <typename Visit>
    void for_each_run(uint64_t repeat, Visit visit) const {
        const uint32_t end = lanes_.end(repeat);
        const uint32_t per_block = kDataBlockBytes * 8 / lane_bits_;
        for (uint32_t lane = 0; lane < end;) {
            const uint32_t first = lane++;
            if (!lanes_.is_on(first)) continue;
            const uint32_t block_end = (first / per_block + 1) * per_block;
            const uint32_t limit = block_stride_ != 1 && block_end < end ? block_end : end;
            while (lane < limit && lanes_.is_on(lane)) ++lane;
            const uint64_t start = first * lane_bits_ / 8;
            const uint64_t skipped = start / kDataBlockBytes * block_stride_ * kDataBlockBytes;
            visit(address_.advanced(repeat * repeat_bytes_ + skipped + start % kDataBlockBytes), start,
                  bytes_of(lane) - start);
        }
    }

    const Lanes& lanes_;
    LocalAddress address_;
    uint32_t lane_bits_;
    uint32_t block_stride_;
    uint64_t repeat_bytes_;
    // A contiguous operand is checked once, as a whole.
    bool contiguous_;
    const uint8_t* source_ = nullptr;
    uint8_t* target_ = nullptr;
};

template <typename Element>
class Operand {
public:
    using Lane = Element;

    Operand(const Lanes& lanes, const AscendC::LocalTensor<Element>& tensor, Strides strides = {})
        : bytes_(lanes, address_of(tensor), 8 * sizeof(Element), strides) {}

    const Element* load(uint64_t repeat) { return static_cast<const Element*>(bytes_.load(repeat, spare_)); }
    void store(uint64_t repeat, const Element* values) { bytes_.store(repeat, values); }
    OperandBytes* bytes() { return &bytes_; }

private:
    OperandBytes bytes_;
    Element spare_[kMaxLanes] = {};
};

// A source whose lanes hold their own numbers, counted across repeats.
struct LaneNumbers {
    struct From {
        int32_t first;
        int32_t operator[](uint32_t lane) const { return first + static_cast<int32_t>(lane); }
    };

    From load(uint64_t repeat) const { return {static_cast<int32_t>(repeat * lanes.per_repeat)}; }

    const Lanes& lanes;
};

// What the device's vector routines call an operation on lanes.
struct VectorForm {
    int operation = MSDUMP_VECTOR_NONE;
    float scalar = 0;
};

// Overloaded for the operations that have one.
template <typename Operation>
VectorForm vector_form(const Operation& /*operation*/) {
    return {};
}

// Spares the loop the repeats that a vector routine can do, and in a dry run all of them.
struct Shortcut {
    // The first repeat from `repeat` on that is left to the loop.
    [[gnu::noinline]] uint64_t skip(const Lanes& lanes, uint64_t repeat) {
        const Core& state = core();
        is_spent = true;
        if (!result->is_contiguous()) return repeat;
        for (size_t index = 0; sources[index] != nullptr; ++index) {
            if (!sources[index]->is_contiguous()) return repeat;
        }
        // The checks come first on the plain path too, so that findings have the same order on both.
        const uint8_t* values[kMaxSources] = {};
        for (size_t index = 0; sources[index] != nullptr; ++index)
            values[index] = sources[index]->source_at(repeat);
        uint8_t* target = result->target_at(repeat);
        if (state.is_dry_run) return lanes.repeats;
        if (state.accelerator == nullptr) return repeat;
        const MsdumpVectorRoutine routine = state.accelerator->vector_routine(form.operation, source_bytes);
        if (routine == nullptr) return repeat;
        is_spent = false;
        const uint64_t whole_repeats =
            lanes.repeats - (lanes.repeats * lanes.per_repeat != lanes.total ? 1 : 0);
        return repeat + routine(target, values[0], values[1], form.scalar, whole_repeats - repeat);
    }

    static constexpr size_t kMaxSources = 3;

    VectorForm form;
    uint32_t source_bytes;
    OperandBytes* result;
    // Null after the last.
    OperandBytes* sources[kMaxSources + 1];
    // Set when no later repeat can be skipped either.
    bool is_spent = false;
};

// A loop of fixed length is one that g++ vectorises even with its cheapest cost model.
inline constexpr size_t kLaneGroup = 8;

// As on the device, a repeat reads all its sources before it writes. `operation` must have no side effect,
// because it also sees lanes that are off.
template <typename Operation, typename Destination, typename... Sources>
void map_repeats(const Lanes& lanes, Shortcut* shortcut, Operation operation, Destination& dst,
                 Sources&... sources) {
    using Result = typename std::remove_reference_t<Destination>::Lane;
    Result results[kMaxLanes];
    for (uint64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        if (shortcut != nullptr && !shortcut->is_spent) repeat = shortcut->skip(lanes, repeat);
        if (repeat == lanes.repeats) return;
        [&results, operation, end = lanes.end(repeat)](auto... values) {
            for (size_t group = 0; group < end; group += kLaneGroup) {
#pragma GCC ivdep
                for (size_t lane = 0; lane < kLaneGroup; ++lane) {
                    results[group + lane] = static_cast<Result>(operation(values[group + lane]...));
                }
            }
        }(sources.load(repeat)...);
        dst.store(repeat, results);
    }
}

template <typename Operation, typename Destination, typename... Sources>
void map_lanes(const Lanes& lanes, Operation operation, Destination&& dst, Sources&&... sources) {
    map_repeats(lanes, nullptr, operation, dst, sources...);
}

// For an operation that reads nothing but its operands, all of which are tensors.
template <typename Source, typename Operation, typename Destination, typename... Sources>
void map_operands(const Lanes& lanes, Operation operation, Destination&& dst, Sources&&... sources) {
    Shortcut shortcut{{}, sizeof(Source), dst.bytes(), {sources.bytes()...}};
    if constexpr (is_one_of<Source, half, float>) shortcut.form = vector_form(operation);
    map_repeats(lanes, &shortcut, operation, dst, sources...);
}

// The strides of a call's operands, destination first.
struct OperandStrides {
    OperandStrides() = default;
    OperandStrides(const AscendC::UnaryRepeatParams& params)
        : dst{params.dstBlkStride, params.dstRepStride}, src0{params.srcBlkStride, params.srcRepStride} {}
    OperandStrides(const AscendC::BinaryRepeatParams& params)
        : dst{params.dstBlkStride, params.dstRepStride},
          src0{params.src0BlkStride, params.src0RepStride},
          src1{params.src1BlkStride, params.src1RepStride} {}

    Strides dst, src0, src1;
};

template <typename Operation, typename Result, typename Source>
void map_tensors(const Lanes& lanes, const OperandStrides& strides, Operation operation,
                 const AscendC::LocalTensor<Result>& dst, const AscendC::LocalTensor<Source>& src) {
    map_operands<Source>(lanes, operation, Operand(lanes, dst, strides.dst),
                         Operand(lanes, src, strides.src0));
}

template <typename Operation, typename Result, typename Source>
void map_tensors(const Lanes& lanes, const OperandStrides& strides, Operation operation,
                 const AscendC::LocalTensor<Result>& dst, const AscendC::LocalTensor<Source>& src0,
                 const AscendC::LocalTensor<Source>& src1) {
    map_operands<Source>(lanes, operation, Operand(lanes, dst, strides.dst),
                         Operand(lanes, src0, strides.src0), Operand(lanes, src1, strides.src1));
}

}  // namespace msdump_sim
