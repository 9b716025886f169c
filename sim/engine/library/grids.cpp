#include "engine/library/grids.h"

#include <numeric>

#include "engine/lanes.h"
#include "engine/library/grid_formulas.h"
#include "engine/library/grid_layout.h"
#include "engine/memory.h"

namespace sim {
namespace {

using msdump_sim::GridOperation;
using msdump_sim::GridParameters;

constexpr size_t kSources = std::size(Instruction{}.sources);

struct Grids : GridParameters {
    explicit Grids(const Step& step)
        : GridParameters(lane_of<GridParameters>(step.parameters, 0)),
          operation(static_cast<GridOperation>(step.operation)),
          formula(static_cast<Formula>(step.mode)),
          result(step.result, panels[0], rows,
                 operation == GridOperation::kFold   ? 1
                 : operation == GridOperation::kRank ? kept
                                                     : columns),
          sources{{step.sources[0], panels[1], rows, columns},
                  {step.sources[1], panels[2], rows, columns},
                  {step.sources[2], panels[3], rows, columns}} {}

    GridOperation operation;
    Formula formula;
    GridLayout result;
    GridLayout sources[kSources];
};

// Stays until the thread's next call with this type. Rows can be too long for a block's stack.
template <typename Number>
Number* room_for(size_t count) {
    thread_local std::vector<Number> room;
    if (room.size() < count) room.resize(count);
    return room.data();
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    const Grids grids(step);
    if (grids.formula > Formula::kExclusiveOr)
        fault(core, kFault, step,
              "a newer version of msdump built the kernel: build it again with this version");
    if (uint64_t{grids.rows} * grids.columns > kChip.unified_bytes * 8) {
        fault(core, kFault, step,
              "%" PRIu32 " x %" PRIu32 " elements do not fit in UB: check the shape and the tiling",
              grids.rows, grids.columns);
    }
    step.active = choose_lanes(core, step, lanes_per_repeat(sizeof(float)));
}

void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    if (step.active.total == 0) return;
    const Grids grids(step);
    for (size_t number = 0; number < kSources; ++number)
        grids.sources[number].measure(Use::kRead, number + 1, footprint);
    grids.result.measure(Use::kWrite, 0, footprint);
}

// The columns of a row's `kept` leading keys. NaN leads in both directions, and equal keys keep their order.
const uint32_t* rank_row(const Core& core, const Grids& grids, uint64_t row) {
    auto* const keys = room_for<float>(grids.columns);
    grids.sources[0].load(core, row, keys);
    thread_local std::vector<uint32_t> order;
    order.resize(grids.columns);
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + grids.kept, order.end(),
                      [&](uint32_t left, uint32_t right) {
                          if (std::isnan(keys[left]) != std::isnan(keys[right]))
                              return std::isnan(keys[left]);
                          if (keys[left] == keys[right] || std::isnan(keys[left])) return left < right;
                          return (keys[left] > keys[right]) == (grids.fold == Fold::kMaximum);
                      });
    return order.data();
}

template <typename Bits>
void move_rows(Core& core, const Grids& grids) {
    Bits* const values = room_for<Bits>(size_t{grids.columns} + grids.kept);
    Bits* const leaders = values + grids.columns;
    for (uint64_t row = 0; row < grids.rows; ++row) {
        if (grids.operation == GridOperation::kMove) {
            grids.sources[0].load_bits(core, row, values);
            grids.result.store_bits(core, row, values);
            continue;
        }
        const uint32_t* const order = rank_row(core, grids, row);
        const GridLayout& carried = grids.sources[1];
        if (carried.is_given()) carried.load_bits(core, row, values);
        for (size_t place = 0; place < grids.kept; ++place)
            leaders[place] = carried.is_given() ? values[order[place]] : static_cast<Bits>(order[place]);
        grids.result.store_bits(core, row, leaders);
    }
}

void compute_rows(Core& core, const Grids& grids) {
    const size_t count = grids.columns;
    auto* const results = room_for<float>((kSources + 1) * count);
    float* const sources[kSources] = {results + count, results + 2 * count, results + 3 * count};
    for (uint64_t row = 0; row < grids.rows; ++row) {
        for (size_t number = 0; number < kSources; ++number) {
            const GridLayout& source = grids.sources[number];
            if (row == 0 || source.varies_by_row()) source.load(core, row, sources[number]);
        }
        apply_formula<float>(grids.formula, grids.constant, sources, results, count);
        if (grids.operation == GridOperation::kFold) results[0] = fold_values(grids.fold, results, count);
        if (grids.operation == GridOperation::kScan) std::partial_sum(results, results + count, results);
        grids.result.store(core, row, results);
    }
}

// A row is read whole before it is written.
uint64_t execute(Core& core, const Step& step) {
    if (step.active.total == 0) return 0;
    const Grids grids(step);
    if (grids.operation != GridOperation::kMove && grids.operation != GridOperation::kRank) {
        compute_rows(core, grids);
        return 0;
    }
    const uint64_t bytes = bytes_of(step.result.type);
    (bytes == 1   ? move_rows<uint8_t>
     : bytes == 2 ? move_rows<uint16_t>
     : bytes == 4 ? move_rows<uint32_t>
                  : move_rows<uint64_t>)(core, grids);
    return 0;
}

// A fold names its scalar operands only in the step, and not again for each column.
bool is_traced(const Grids& grids, const GridLayout& source) {
    return grids.operation == GridOperation::kFold ? source.is_in_memory() : source.is_given();
}

void trace_ranks(Core& core, const Grids& grids, uint64_t row, const FlowVisitor& visit) {
    const uint32_t* const order = rank_row(core, grids, row);
    const GridLayout& carried = grids.sources[grids.sources[1].is_given() ? 1 : 0];
    for (uint64_t place = 0; place < grids.kept; ++place) {
        std::vector<Element> sources{carried.element(row, order[place])};
        // Any key could have led the row.
        for (uint64_t column = 0; place == 0 && column < grids.columns; ++column)
            sources.push_back(grids.sources[0].element(row, column));
        visit(grids.result.element(row, place), sources.data(), sources.size());
    }
}

void trace_row(Core& core, const Grids& grids, uint64_t row, const FlowVisitor& visit) {
    std::vector<Element> sources;
    for (uint64_t column = 0; column < grids.columns; ++column) {
        for (const GridLayout& source : grids.sources) {
            if (is_traced(grids, source)) sources.push_back(source.element(row, column));
        }
        if (grids.operation == GridOperation::kFold) continue;
        if (grids.operation == GridOperation::kScan && column != 0)
            sources.push_back(grids.result.element(row, column - 1));
        if (grids.formula == Formula::kChoose)
            sources = {sources[bits_at(core, sources[0]) == 0 ? 1 : 2], sources[0]};
        visit(grids.result.element(row, column), sources.data(), sources.size());
        sources.clear();
    }
    if (grids.operation == GridOperation::kFold)
        visit(grids.result.element(row, 0), sources.data(), sources.size());
}

void trace(Core& core, const Step& step, const FlowVisitor& visit) {
    if (step.active.total == 0) return;
    const Grids grids(step);
    for (uint64_t row = 0; row < grids.rows; ++row)
        (grids.operation == GridOperation::kRank ? trace_ranks : trace_row)(core, grids, row, visit);
}

std::optional<double> compute_widely(const Step& step, const double* sources, size_t count) {
    const Grids grids(step);
    if (grids.operation == GridOperation::kScan) return std::accumulate(sources, sources + count, 0.0);
    if (grids.operation == GridOperation::kMove || grids.operation == GridOperation::kRank ||
        grids.formula == Formula::kChoose)
        return sources[0];
    std::vector<double> terms(grids.operation == GridOperation::kFold ? grids.columns : 1);
    for (double& term : terms) {
        double values[kSources] = {1, 1, 1};
        for (size_t number = 0; number < kSources; ++number) {
            const Operand& source = step.sources[number];
            if (is_traced(grids, grids.sources[number])) {
                values[number] = *sources++;
            } else if (source.address.space == Space::kValue) {
                unpack(source.type, &source.address.at, &values[number], 1);
            }
        }
        const double* const rows[kSources] = {values, values + 1, values + 2};
        apply_formula<double>(grids.formula, grids.constant, rows, &term, 1);
    }
    return fold_values(grids.fold, terms.data(), terms.size());
}

}  // namespace

const Family kGrids{decode, measure, execute, trace, compute_widely};

}  // namespace sim
