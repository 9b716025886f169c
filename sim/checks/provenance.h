// Records where every value comes from, and beside it a shadow in double precision, to explain one element.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "checks/settings.h"
#include "checks/value_graph.h"
#include "engine/core.h"

namespace sim {

class Provenance {
public:
    explicit Provenance(const Question& question) : question_(question) {}

    void begin_block(const Core& core);
    void before(Core& core, const Step& step);
    void after(Core& core, const Step& step);

    // Empty if the launch has made more values than the budget allows.
    std::optional<std::string> finish();

private:
    static constexpr uint64_t kPageBytes = 4096;
    using Page = std::array<ValueId, kPageBytes>;

    struct Local {
        // Anything older is from an earlier block.
        ValueId first = 0;
        // For each byte of UB, and then of the registers.
        std::vector<ValueId> bytes;
        // For elements that are smaller than a byte, by the address in bits.
        std::unordered_map<uint64_t, ValueId> bits;
        // The scalar loads that the kernel's C++ is working with.
        std::vector<ValueId> loads;
        bool has_used_loads = false;
    };

    bool is_over_budget() const { return graph_.next() > question_.budget; }
    ValueId* holder_of(const Core& core, Space space, uint64_t address, bool is_write);
    ValueId writer_of(const Core& core, Space space, uint64_t bit);
    ValueId value_of(Core& core, const Step& step, const Element& element);
    ValueId scalar_value(Core& core, const Step& step, const Element& element);
    void place(const Core& core, const Element& element, ValueId id);
    void explain_latest();

    const Question& question_;
    ValueGraph graph_;
    // By slot.
    std::vector<Local> locals_;
    std::unordered_map<uint64_t, std::unique_ptr<Page>> pages_;
    std::deque<uint64_t> page_order_;
    std::unordered_set<uint64_t> forgotten_pages_;
    uint32_t step_count_ = 0;
    // Of the present step.
    std::vector<ValueId> results_;
    std::vector<ValueId> sources_;
    // The latest write of the element, until it has been explained.
    ValueId latest_ = 0;
    std::string explanation_;
};

}  // namespace sim
