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

}  // namespace

std::string explain(const ValueGraph& graph, ValueId root, const Question& question) {
    return Explanation(graph, question).of(root);
}

}  // namespace sim
