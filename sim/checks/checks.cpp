#include "checks/checks.h"

#include <cstdio>
#include <utility>

#include "engine/memory.h"

namespace sim {

Checks::Checks(const Settings& settings, Sites& sites, Observations& observations, TensorChecks& tensors,
               void (*on_turn)(uint32_t block))
    : settings_(settings),
      sites_(sites),
      observations_(observations),
      tensors_(tensors),
      on_turn_(on_turn),
      races_(settings, clocks_, observations, tensors, suspects_),
      local_bounds_(clocks_, races_, observations, suspects_),
      overlaps_(observations),
      narrowing_(observations) {
    if (settings.follows_suspects) taint_.emplace(Suspects::load(settings.folder), clocks_, sites);
    if (settings.question.address != 0) provenance_.emplace(settings.question);
    if (settings.logs_instructions) log_.emplace(settings.folder);
}

void Checks::finish() {
    if (!has_begun_) return;
    if (taint_) {
        for (const int finding : taint_->harmless_findings(tensors_.tensors()))
            observations_.write({{"harmless", Severity::kFact}}, "", finding);
    } else {
        suspects_.save(settings_.folder);
    }
    if (const auto explanation = provenance_ ? provenance_->finish() : std::nullopt)
        std::ofstream(settings_.folder + "/why") << *explanation;
    save_log();
}

void Checks::save_log() {
    if (log_) log_->flush();
    if (log_ || provenance_) sites_.save(settings_.folder + "/sites");
}

void Checks::report(const Finding& finding, const char* message) {
    Observation observation{finding};
    if (finding.severity == Severity::kFatal) return observations_.write(observation, message);
    if (observation.site == 0) observation.site = sites_.here("");
    observations_.add(observation, [&] { return message; });
}

void Checks::list_waiting_blocks() {
    for (const Core* core : live_cores_) {
        if (core == nullptr || core->waits_at == 0) continue;
        char block[24];
        const bool is_cube = is_mix_cube_core(core->block);
        std::snprintf(block, sizeof block, "%" PRIu32 "%s", is_cube ? core->group : core->block,
                      is_cube ? " (cube)" : "");
        observations_.write({{"waiting", Severity::kFact, core->waits_at}}, block);
    }
}

void Checks::begin_block(Core& core) {
    if (!std::exchange(has_begun_, true)) observations_.write({{"engine", Severity::kFact}}, "");
    if (core.is_cube && !std::exchange(has_cube_cores_, true))
        observations_.write({{"first-cube-core", Severity::kFact}},
                            std::to_string(core.block - core.group).c_str());
    live_cores_[core.slot] = &core;
    clocks_.begin_block(core);
    races_.begin_block(core);
    local_bounds_.begin_block(core);
    narrowing_.begin_block(core);
    if (taint_) taint_->begin_block(core);
    if (provenance_) provenance_->begin_block(core);
}

void Checks::resume_block(Core& core) {
    on_turn_(core.block);
    if (core.watcher != nullptr) tensors_.enter_block(core.block);
}

void Checks::end_block(Core& core) {
    live_cores_[core.slot] = nullptr;
    races_.end_block(core);
    if (log_) log_->end_block(core);
}

void Checks::check_global(const Core& core, const Step& step, const Range& range) {
    static constexpr int kHow[] = {MSDUMP_ACCESS_READ, MSDUMP_ACCESS_WRITE, MSDUMP_ACCESS_ATOMIC};
    const uint64_t origin = step.operand(range.operand).address.origin;
    if (range.use == Use::kRead && kernel_segment_at(core, origin).holds(range.start, range.bytes)) return;
    const auto overread = tensors_.check(
        {step.call, kHow[static_cast<int>(range.use)], origin, range.start, range.bytes, step.site});
    if (!overread) return;
    const Tensor& tensor = *overread->tensor;
    const uint32_t epoch = clocks_.epoch(core, step.pipe);
    const auto suspect = [&](uint64_t start, uint64_t end) {
        if (start < end)
            suspects_.add({overread->finding, core.block, step.pipe, Space::kGlobal, epoch, epoch,
                           sites_[step.site].key, start, end});
    };
    suspect(range.start, std::min(range.end(), tensor.start));
    suspect(std::max(range.start, tensor.start + tensor.size), range.end());
}

void Checks::before(Core& core, const Step& step, const Footprint& footprint) {
    narrowing_.check(core, step);
    if (step.pipe == Pipe::kCube && is_real(step.result.type) && !std::exchange(has_matrix_sums_, true))
        observations_.write({{"matrix-sums", Severity::kFact}}, "");
    // This may move the pipe's epoch, by which suspect reads are known.
    for (const auto& [source, destination] : races_.prepare(core, step, footprint)) {
        if (log_) log_->add_automatic(core, step.site, source, destination);
    }
    for (const Range& range : footprint) {
        if (range.space == Space::kGlobal) check_global(core, step, range);
        if (is_on_chip(range.space)) local_bounds_.check(core, step, range);
    }
    overlaps_.check(core, step, footprint);
    if (taint_) taint_->before(core, step, footprint, races_.unordered_overwrites(core, step));
    races_.before(core, step, footprint);
    if (provenance_) provenance_->before(core, step);
}

void Checks::after(Core& core, const Step& step, const Footprint& footprint) {
    races_.after(step);
    if (provenance_) provenance_->after(core, step);
    if (log_) log_->add(core, step, footprint);
}

void Checks::on_sync(Core& core, const Sync& sync) {
    if (!clocks_.on_sync(core, sync)) {
        observations_.add({{kChecksIncomplete, Severity::kWarning, sync.site}}, [&] {
            return prefix_of(core.block, sites_[sync.site].call) +
                   "too many signals from other blocks are waiting for this block, so msdump may report a "
                   "race between cores that does not exist";
        });
    }
    if (log_) log_->add(core, sync);
}

void Checks::on_mention(Core& core, const char* call, Access how, const Address& address, uint64_t bytes) {
    // What the kernel does through a reference is seen later, unless the engine refuses the reference.
    if (how == Access::kReference && allocation_of(core, address, address.at).holds(address.at, bytes))
        return;
    tensors_.check({call, how == Access::kBind ? MSDUMP_ACCESS_BIND : MSDUMP_ACCESS_REFERENCE, address.origin,
                    address.at, bytes, sites_.here(call)});
}

void Checks::on_narrowed(Core& core, int64_t before, int64_t after, uint32_t bits) {
    narrowing_.note(core, {before, after, bits, sites_.here("")});
}

// Longer reads are copies of whole structs, with their padding and unused members.
void Checks::on_stack_read(Core& /*core*/, uint64_t address, uint64_t bytes) {
    const auto* const start = reinterpret_cast<const uint8_t*>(address);
    if (bytes > sizeof(uint64_t) ||
        std::count(start, start + bytes, settings_.run.stack_byte) != static_cast<ptrdiff_t>(bytes))
        return;
    observations_.add({{"unset-read", Severity::kFact, sites_.here("")}}, [] { return ""; });
}

}  // namespace sim
