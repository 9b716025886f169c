#include "checks/explanation.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <unordered_set>

namespace sim {
namespace {

constexpr size_t kMaxLines = 120;
constexpr size_t kMaxShownSources = 3;
// A line of a loop shows this often on one path.
constexpr ptrdiff_t kMaxRounds = 2;
// A brief question must stay cheap.
constexpr uint64_t kBudgetPerAncestor = 2048;

class Explanation {
public:
    Explanation(const ValueGraph& graph, const Question& question) : graph_(graph), question_(question) {}

    std::string of(ValueId root) {
        const auto is_nan = [](const Value& value) { return std::isnan(value.actual) ? 1.0 : 0.0; };
        const auto is_not_finite = [](const Value& value) { return std::isfinite(value.actual) ? 0.0 : 1.0; };
        if (const ValueId nan = first_with(root, is_nan)) write("nan", nan);
        if (const ValueId infinite = first_with(root, is_not_finite);
            infinite != 0 && !std::isnan(graph_[infinite].actual))
            write("infinity", infinite);
        if (const ValueId inexact = first_with(root, [&](const Value& value) { return excess_of(value); }))
            write("precision", inexact);
        walk(root);
        return text_;
    }

private:
    // How many tolerances the value lies from its shadow, or 0 if it is within one.
    double excess_of(const Value& value) const {
        if (!is_real(value.element.type) || !std::isfinite(value.shadow)) return 0;
        if (!std::isfinite(value.actual)) return HUGE_VAL;
        const double tolerance = question_.absolute + question_.relative * std::fabs(value.shadow);
        const double error = std::fabs(value.actual - value.shadow);
        return error > tolerance ? error / tolerance : 0;
    }

    // Follows the worst source, for as long as `measure` is above 0.
    template <typename Measure>
    ValueId first_with(ValueId id, Measure measure) {
        if (measure(graph_[id]) == 0) return 0;
        for (;;) {
            to_blame_.insert(id);
            const Value& value = graph_[id];
            ValueId worst = 0;
            for (size_t index = 0; index < value.source_count; ++index) {
                const ValueId source = graph_.source(value, index);
                if (graph_.has(source) && measure(graph_[source]) > (worst != 0 ? measure(graph_[worst]) : 0))
                    worst = source;
            }
            if (worst == 0) return id;
            id = worst;
        }
    }

    // Those that lead to something suspicious come first, if not all are shown.
    std::vector<ValueId> shown_sources(const Value& value) const {
        std::vector<ValueId> sources(value.source_count);
        for (size_t index = 0; index < sources.size(); ++index) sources[index] = graph_.source(value, index);
        if (sources.size() <= kMaxShownSources) return sources;
        std::stable_partition(sources.begin(), sources.end(), [&](ValueId id) {
            return to_blame_.count(id) != 0 || (graph_.has(id) && graph_[id].comes_from_stale);
        });
        // The last lane is where a wrong count shows.
        sources[kMaxShownSources - 1] = sources.back();
        sources.resize(kMaxShownSources);
        return sources;
    }

    // NOLINTNEXTLINE(misc-no-recursion): kMaxLines bounds the depth.
    void walk(ValueId id) {
        if (!graph_.has(id))
            return write_value("step", {0, 0, {}, 0, 0, 0, 0, Value::Origin::kForgotten, false}, 0);
        const Value& value = graph_[id];
        const bool is_loop = value.origin == Value::Origin::kInstruction &&
                             std::count(path_.begin(), path_.end(), value.site) >= kMaxRounds;
        if (value.source_count != 0 && !shown_.insert(id).second) return write_value("again", value, 0);
        if (value.source_count != 0 && is_loop) return write_value("loop", value, 0);
        const std::vector<ValueId> sources =
            ++line_count_ < kMaxLines ? shown_sources(value) : std::vector<ValueId>{};
        write_value("step", value, value.source_count - sources.size());
        path_.push_back(value.origin == Value::Origin::kInstruction ? value.site : 0);
        for (const ValueId source : sources) walk(source);
        path_.pop_back();
    }

    void write(const char* role, ValueId id) { write_value(role, graph_[id], 0); }

    void write_value(const char* role, const Value& value, size_t left_out) {
        char line[256];
        std::snprintf(line, sizeof line,
                      "%s\t%zu\t%d\t%" PRIu32 "\t%" PRIu32 "\t%d\t%" PRIu64 "\t%d\t%.17g\t%.17g\t%zu\n", role,
                      path_.size(), static_cast<int>(value.origin), value.block, value.site,
                      static_cast<int>(value.element.space), value.element.at,
                      static_cast<int>(value.element.type), value.actual, value.shadow, left_out);
        text_ += line;
    }

    const ValueGraph& graph_;
    const Question& question_;
    std::unordered_set<ValueId> to_blame_;
    std::unordered_set<ValueId> shown_;
    std::vector<Site> path_;
    size_t line_count_ = 0;
    std::string text_;
};

struct Ancestor {
    double actual;
    uint64_t bit;
    ValueId id;
    Site site;
    uint32_t block;
    uint32_t step;
    uint32_t source_count;
    Operation operation;
    Value::Origin origin;
    Space space;
    Type type;
    // It has sources that are forgotten or beyond the limit, so none is listed.
    bool is_cut;
    uint8_t unused[6]{};
};

template <typename Item>
void append(std::string& bytes, const Item* items, size_t count) {
    bytes.append(reinterpret_cast<const char*>(items), count * sizeof(Item));
}

// A count, that many ancestors with the nearest first, and then the positions of each one's sources.
std::string ancestry_of(const ValueGraph& graph, ValueId root, uint64_t limit) {
    std::vector<ValueId> ids{root};
    std::vector<Ancestor> ancestors;
    std::vector<uint32_t> sources;
    // 0 stands for none, because the root is no value's source.
    std::vector<uint32_t> positions(std::min(graph.next(), ValueGraph::kValues));
    while (ancestors.size() < ids.size()) {
        const ValueId id = ids[ancestors.size()];
        const Value& value = graph[id];
        bool is_cut = value.source_count != 0 && ids.size() >= limit;
        for (size_t index = 0; index < value.source_count && !is_cut; ++index)
            is_cut = !graph.has(graph.source(value, index));
        const uint32_t count = is_cut ? 0 : value.source_count;
        for (size_t index = 0; index < count; ++index) {
            const ValueId source = graph.source(value, index);
            uint32_t& position = positions[source % ValueGraph::kValues];
            if (position == 0) {
                position = ids.size();
                ids.push_back(source);
            }
            sources.push_back(position);
        }
        ancestors.push_back({value.actual, value.element.at, id, value.site, value.block, value.step, count,
                             value.operation, value.origin, value.element.space, value.element.type, is_cut});
    }
    std::string bytes;
    const uint64_t count = ancestors.size();
    append(bytes, &count, 1);
    append(bytes, ancestors.data(), ancestors.size());
    append(bytes, sources.data(), sources.size());
    return bytes;
}

}  // namespace

std::string explain(const ValueGraph& graph, ValueId root, const Question& question) {
    return Explanation(graph, question).of(root) + '\0' +
           ancestry_of(graph, root, question.budget / kBudgetPerAncestor);
}

}  // namespace sim
