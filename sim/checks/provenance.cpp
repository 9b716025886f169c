#include "checks/provenance.h"

#include <utility>

#include "checks/explanation.h"
#include "engine/memory.h"
#include "engine/rearrangement/families.h"

namespace sim {
namespace {

using Origin = Value::Origin;

// At 16 KiB each.
constexpr size_t kMaxPages = 8192;
constexpr size_t kMaxLoads = 4;
// It is older than any value that the graph has.
constexpr ValueId kForgotten = 1U << 31U;

uint64_t local_bit(Space space, uint64_t bit) {
    return bit + (space == Space::kRegister ? kChip.unified_bytes * 8 : 0);
}

Value value_from(const Core& core, Origin origin, Site site, const Element& element, double actual) {
    return {actual, actual, element, 0, 0, site, core.block, origin, false};
}

}  // namespace

void Provenance::begin_block(const Core& core) {
    locals_.resize(std::max<size_t>(locals_.size(), core.slot + 1));
    Local& local = locals_[core.slot];
    local.first = graph_.next();
    local.bytes.resize(core.is_cube ? msdump_sim::kOnChipBytes
                                    : std::max<size_t>(local.bytes.size(),
                                                       kChip.unified_bytes + msdump_sim::kRegisterBytes));
    local.bits.clear();
    local.loads.clear();
}

ValueId* Provenance::holder_of(const Core& core, Space space, uint64_t address, bool is_write) {
    if (space != Space::kGlobal) {
        std::vector<ValueId>& bytes = locals_[core.slot].bytes;
        const uint64_t index = local_bit(space, address * 8) / 8;
        return index < bytes.size() ? &bytes[index] : nullptr;
    }
    const uint64_t number = address / kPageBytes;
    auto page = pages_.find(number);
    if (page == pages_.end()) {
        const bool is_forgotten = !forgotten_pages_.empty() && forgotten_pages_.count(number) != 0;
        if (!is_write && !is_forgotten) return nullptr;
        if (page_order_.size() == kMaxPages) {
            pages_.erase(page_order_.front());
            forgotten_pages_.insert(page_order_.front());
            page_order_.pop_front();
        }
        page_order_.push_back(number);
        page = pages_.emplace(number, std::make_unique<Page>()).first;
        if (is_forgotten) page->second->fill(kForgotten);
    }
    return &(*page->second)[address % kPageBytes];
}

ValueId Provenance::writer_of(const Core& core, Space space, uint64_t bit) {
    const ValueId* const holder = holder_of(core, space, bit / 8, false);
    if (holder == nullptr || space == Space::kGlobal) return holder != nullptr ? *holder : 0;
    const Local& local = locals_[core.slot];
    if (*holder < local.first) return 0;
    if (local.bits.empty() || !graph_.has(*holder) || bits_of(graph_[*holder].element.type) >= 8)
        return *holder;
    const auto found = local.bits.find(local_bit(space, bit));
    return found != local.bits.end() ? found->second : 0;
}

void Provenance::place(const Core& core, const Element& element, ValueId id) {
    if (bits_of(element.type) < 8) {
        for (uint64_t bit = element.at; bit < element.end(); ++bit)
            locals_[core.slot].bits[local_bit(element.space, bit)] = id;
    }
    ValueId* holder = nullptr;
    for (uint64_t address = element.at / 8; address * 8 < element.end(); ++address) {
        holder = holder != nullptr && address % kPageBytes != 0
                     ? holder + 1
                     : holder_of(core, element.space, address, true);
        if (holder != nullptr) *holder = id;
    }
}

// The kernel's C++ is not followed, so a scalar is taken to come from the loads just before it.
ValueId Provenance::scalar_value(Core& core, const Step& step, const Element& element) {
    Local& local = locals_[core.slot];
    local.has_used_loads = true;
    const double actual = value_at(core, element);
    for (auto load = local.loads.rbegin(); load != local.loads.rend(); ++load) {
        if (graph_.has(*load) && graph_[*load].element.type == element.type && graph_[*load].actual == actual)
            return *load;
    }
    const Element scalar{Space::kValue, element.type, 0};
    return graph_.add(value_from(core, Origin::kScalar, step.site, scalar, actual), local.loads.data(),
                      local.loads.size());
}

ValueId Provenance::value_of(Core& core, const Step& step, const Element& element) {
    const auto origin_of_unwritten = element.space == Space::kGlobal ? Origin::kInput : Origin::kStale;
    const uint64_t stride = locals_[core.slot].bits.empty() ? 8 : 1;
    ValueId pieces[64];
    size_t count = 0;
    for (uint64_t bit = element.at; bit < element.end(); bit += stride) {
        const ValueId writer = writer_of(core, element.space, bit);
        if (count == 0 || pieces[count - 1] != writer) pieces[count++] = writer;
    }
    if (count == 1 && pieces[0] != 0 &&
        (!graph_.has(pieces[0]) || graph_[pieces[0]].element.type == element.type))
        return pieces[0];
    const double actual = value_at(core, element);
    if (count == 1 && pieces[0] == 0)
        return graph_.add(value_from(core, origin_of_unwritten, 0, element, actual));
    for (size_t index = 0; index < count; ++index) {
        if (pieces[index] == 0)
            pieces[index] = graph_.add(value_from(core, origin_of_unwritten, 0, element, actual));
    }
    return graph_.add(value_from(core, Origin::kReinterpreted, step.site, element, actual), pieces, count);
}

void Provenance::before(Core& core, const Step& step) {
    const uint32_t number = step_count_++;
    results_.clear();
    if (is_over_budget()) return;
    if (step.operation == Operation::kLoad) {
        Local& local = locals_[core.slot];
        if (std::exchange(local.has_used_loads, false)) local.loads.clear();
        if (local.loads.size() == kMaxLoads) local.loads.erase(local.loads.begin());
        const Operand& source = step.sources[0];
        local.loads.push_back(
            value_of(core, step, {source.address.space, source.type, source.address.at * 8}));
        return;
    }
    std::pair<Element, ValueId> scalars[std::size(Instruction{}.sources)]{};
    // A transposition in place reads all its sources before it writes.
    std::vector<std::pair<Element, ValueId>> unplaced;
    step.family->trace(core, step, [&](const Element& result, const Element* sources, size_t count) {
        sources_.clear();
        for (size_t index = 0; index < count; ++index) {
            if (sources[index].space != Space::kValue) {
                sources_.push_back(value_of(core, step, sources[index]));
                continue;
            }
            auto& [scalar, id] = scalars[index];
            if (id == 0 || scalar.at != sources[index].at)
                id = scalar_value(core, step, scalar = sources[index]);
            sources_.push_back(id);
        }
        // The source of a store is known only once it has happened.
        if (step.operation == Operation::kStore) sources_.push_back(0);
        Value value = value_from(core, Origin::kInstruction, step.site, result, 0);
        value.operation = step.operation;
        value.step = number;
        results_.push_back(graph_.add(value, sources_.data(), sources_.size()));
        if (step.family == &kBlockTransposes) {
            unplaced.emplace_back(result, results_.back());
        } else {
            place(core, result, results_.back());
        }
    });
    for (const auto& [result, id] : unplaced) place(core, result, id);
}

void Provenance::after(Core& core, const Step& step) {
    std::vector<double> shadows;
    for (const ValueId id : results_) {
        if (!graph_.has(id)) continue;
        const Element element = graph_[id].element;
        std::optional<double> shadow;
        if (step.operation == Operation::kStore) {
            const ValueId scalar = scalar_value(core, step, element);
            graph_.set_source(id, scalar);
            shadow = graph_[scalar].shadow;
        } else {
            const Value& value = graph_[id];
            shadows.clear();
            for (size_t index = 0; index < value.source_count && graph_.has(graph_.source(value, index));
                 ++index)
                shadows.push_back(graph_[graph_.source(value, index)].shadow);
            if (shadows.size() == value.source_count && is_real(element.type))
                shadow = step.family->compute_widely(step, shadows.data(), shadows.size());
        }
        // A later repeat of the same step may have overwritten the result.
        const bool is_there = writer_of(core, element.space, element.at) == id;
        Value& value = graph_[id];
        value.actual = is_there || !shadow ? value_at(core, element) : *shadow;
        value.shadow = shadow.value_or(value.actual);
        if (element.space == Space::kGlobal && question_.address * 8 - element.at < bits_of(element.type))
            latest_ = id;
    }
    results_.clear();
    if (latest_ != 0 && graph_.is_ageing(latest_)) explain_latest();
}

void Provenance::explain_latest() {
    if (graph_.has(latest_)) explanation_ = explain(graph_, latest_, question_);
    latest_ = 0;
}

std::optional<std::string> Provenance::finish() {
    if (is_over_budget()) return std::nullopt;
    if (latest_ != 0) explain_latest();
    return explanation_;
}

}  // namespace sim
