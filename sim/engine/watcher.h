// What stands at the door during a replay. The checks in sim/checks implement it.
#pragma once

#include "engine/step.h"

namespace sim {

enum class Severity : uint8_t {
    // It is no finding, but helps the replay to place or to skip one.
    kFact,
    kNote,
    kWarning,
    kError,
    // It ends the launch.
    kFatal
};

// Where this is in a message, the replay writes the file and line of the finding's other site.
inline constexpr const char* kOtherPlace = "\x1f";

struct Finding {
    const char* kind;
    Severity severity;
    // 0 for the call that is running.
    Site site = 0;
    Site other_site = 0;
};

// Something that orders pipes or cores.
struct Sync {
    enum class Kind : uint8_t {
        // A flag within the core. The token is its number.
        kSet,
        kWait,
        kBarrier,
        // A meeting of cores. The token is the same for all signals and passes of one round.
        kSignal,
        kPass
    };

    Kind kind;
    Pipe pipe;
    uint64_t token;
    Site site;
};

// The device does not clear UB between kernels, so a kernel that counts on zeros must not find them.
inline constexpr uint8_t kUsualStaleByte = 0xfe;

struct RunOptions {
    uint8_t stale_byte = kUsualStaleByte;
    uint8_t stack_byte = 0;
    // The last block starts first.
    bool is_reversed = false;
    // Mmad adds the products of floats from the last to the first.
    bool sums_backwards = false;
    // Whether the watcher can do without the data.
    bool allows_dry_run = true;
};

class Watcher {
public:
    virtual ~Watcher() = default;

    virtual RunOptions options() const = 0;
    virtual Site here(const char* call) = 0;
    virtual void report(const Finding& finding, const char* message) = 0;
    // Comes just before the report that no block can go on.
    virtual void list_waiting_blocks() = 0;

    virtual void begin_block(Core& core) = 0;
    virtual void resume_block(Core& core) = 0;
    virtual void end_block(Core& core) = 0;

    virtual void before(Core& core, const Step& step, const Footprint& footprint) = 0;
    virtual void after(Core& core, const Step& step, const Footprint& footprint) = 0;
    virtual void on_sync(Core& core, const Sync& sync) = 0;
    // The kernel names bytes of GM without touching them yet.
    virtual void on_mention(Core& core, const char* call, Access how, const Address& address,
                            uint64_t bytes) = 0;
    // `address` is 0 for the whole cache.
    virtual void on_clean_cache(Core& core, uint64_t address) = 0;
    // Whether other blocks are known to poll these bytes, which the core is about to write.
    virtual bool is_awaited(const Core& core, uint64_t address, uint64_t bytes) const = 0;
    virtual void on_narrowed(Core& core, int64_t before, int64_t after, uint32_t bits) = 0;
    virtual void on_stack_read(Core& core, uint64_t address, uint64_t bytes) = 0;
};

// Null, for a launch that is not checked. It holds until the next call.
void set_watcher(Watcher* watcher);

// Tells the engine where raw pointers may meet the program's device memory.
void set_device_memory(uint64_t start, uint64_t size);

// A hash of the kernel's global variables.
void set_variables_digest(std::function<uint64_t()> digest);

}  // namespace sim

extern "C" const MsdumpEngine* msdump_engine();
