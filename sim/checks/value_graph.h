// The latest values that a launch has made, each with those that it was made from.
#pragma once

#include <vector>

#include "engine/step.h"

namespace sim {

// Counts from 1. 0 stands for none.
using ValueId = uint32_t;

struct Value {
    // msdump/_replay/inside/why.py knows these by their numbers.
    enum class Origin : uint8_t {
        kInstruction,
        // The kernel's C++ gave it. Its sources are the latest scalar loads, which it may come from.
        kScalar,
        // It was in GM when the launch began.
        kInput,
        // It was in UB when the block began.
        kStale,
        // It is the bytes of its sources, read as another type.
        kReinterpreted,
        kForgotten
    };

    double actual;
    // What it would be if no step before it had rounded.
    double shadow;
    Element element;
    uint64_t first_source;
    uint32_t source_count;
    Site site;
    uint32_t block;
    Origin origin;
    bool comes_from_stale;
    // Of the instruction that made it. Steps count from 0, as those of the instruction log do.
    Operation operation{};
    uint32_t step = 0;
};

class ValueGraph {
public:
    // At 64 and 4 bytes each.
    static constexpr uint32_t kValues = 1U << 21U;
    static constexpr uint64_t kSources = 1U << 23U;

    ValueId add(Value value, const ValueId* sources = nullptr, size_t count = 0) {
        value.first_source = next_source_;
        value.source_count = count;
        value.comes_from_stale = value.origin == Value::Origin::kStale;
        for (size_t index = 0; index < count; ++index) {
            put(sources_, next_source_++ % kSources, sources[index]);
            value.comes_from_stale |= has(sources[index]) && (*this)[sources[index]].comes_from_stale;
        }
        put(values_, (next_ - 1) % kValues, value);
        return next_++;
    }

    ValueId next() const { return next_; }

    bool has(ValueId id) const {
        return id != 0 && next_ - id < kValues && next_source_ - (*this)[id].first_source < kSources;
    }

    // Whether what `id` was made from will soon be forgotten.
    bool is_ageing(ValueId id) const {
        return next_ - id > kValues / 8 || next_source_ - (*this)[id].first_source > kSources / 8;
    }

    Value& operator[](ValueId id) { return values_[(id - 1) % kValues]; }
    const Value& operator[](ValueId id) const { return values_[(id - 1) % kValues]; }

    ValueId source(const Value& value, size_t index) const {
        return sources_[(value.first_source + index) % kSources];
    }

    // For a value with one source.
    void set_source(ValueId id, ValueId source) {
        sources_[(*this)[id].first_source % kSources] = source;
        (*this)[id].comes_from_stale = (*this)[source].comes_from_stale;
    }

private:
    template <typename Item>
    static void put(std::vector<Item>& ring, size_t index, const Item& item) {
        index < ring.size() ? static_cast<void>(ring[index] = item) : ring.push_back(item);
    }

    std::vector<Value> values_;
    std::vector<ValueId> sources_;
    ValueId next_ = 1;
    uint64_t next_source_ = 0;
};

}  // namespace sim
