// All checks of one launch, as the watcher of the engine's door.
#pragma once

#include "checks/instruction_log.h"
#include "checks/local_bounds.h"
#include "checks/narrowing.h"
#include "checks/overlap.h"
#include "checks/provenance.h"
#include "checks/taint.h"

namespace sim {

class Checks final : public Watcher {
public:
    // `on_turn` is told of each block that gets to run on the calling thread.
    Checks(const Settings& settings, Sites& sites, Observations& observations, TensorChecks& tensors,
           void (*on_turn)(uint32_t block));

    // For a launch that has run to its end.
    void finish();
    // For one that fails.
    void save_log();

    RunOptions options() const override { return settings_.run; }
    Site here(const char* call) override { return sites_.here(call); }
    void report(const Finding& finding, const char* message) override;
    // It allocates nothing, so a signal handler can call it.
    void list_waiting_blocks() override;

    void begin_block(Core& core) override;
    void resume_block(Core& core) override;
    void end_block(Core& core) override;

    void before(Core& core, const Step& step, const Footprint& footprint) override;
    void after(Core& core, const Step& step, const Footprint& footprint) override;
    void on_sync(Core& core, const Sync& sync) override;
    void on_mention(Core& core, const char* call, Access how, const Address& address,
                    uint64_t bytes) override;
    void on_clean_cache(Core& core, uint64_t address) override { races_.clean_cache(core, address); }
    bool is_awaited(const Core& core, uint64_t address, uint64_t bytes) const override {
        return races_.is_awaited(core, address, bytes);
    }
    void on_narrowed(Core& core, int64_t before, int64_t after, uint32_t bits) override;
    void on_stack_read(Core& core, uint64_t address, uint64_t bytes) override;

private:
    void check_global(const Core& core, const Step& step, const Range& range);

    const Settings& settings_;
    Sites& sites_;
    Observations& observations_;
    TensorChecks& tensors_;
    void (*on_turn_)(uint32_t block);
    // By slot.
    const Core* live_cores_[kMaxLiveBlocks] = {};
    bool has_begun_ = false;
    bool has_cube_cores_ = false;
    bool has_matrix_sums_ = false;
    Clocks clocks_;
    Suspects suspects_;
    Races races_;
    LocalBounds local_bounds_;
    OverlapCheck overlaps_;
    NarrowingCheck narrowing_;
    std::optional<Taint> taint_;
    std::optional<Provenance> provenance_;
    std::optional<InstructionLog> log_;
};

}  // namespace sim
