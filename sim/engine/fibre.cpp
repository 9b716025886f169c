#include "engine/fibre.h"

#include <sys/mman.h>

#include <mutex>

namespace sim {
namespace {

// A multiple of every page size. A stack that overflows runs into it.
constexpr uint64_t kGuardBytes = 1U << 20U;
constexpr uint64_t kStackBytes = 8U << 20U;
// Whole pages, which a dry run closes.
constexpr uint64_t kLocalPitch = msdump_sim::kOnChipBytes;
// Blocks that wait for each other, or one block on each of the threads.
constexpr size_t kMaxFibres = 256;
static_assert(kChip.l1_bytes < msdump_sim::kSpacePitch && kMaxLiveBlocks <= kMaxFibres);

std::mutex pool_lock;
std::vector<Fibre*> spare_fibres;
size_t fibre_count;

uint64_t map_memory(uint64_t bytes) {
    void* memory =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED ? reinterpret_cast<uint64_t>(memory) : 0;
}

}  // namespace

msdump_sim::Window windows[msdump_sim::kWindowCount];

void set_device_memory(uint64_t start, uint64_t size) { windows[kProgramWindow] = {start, size}; }

Fibre* Fibre::take() {
    const std::lock_guard lock(pool_lock);
    if (!spare_fibres.empty()) {
        Fibre* const fibre = spare_fibres.back();
        spare_fibres.pop_back();
        return fibre;
    }
    // All cores' memories lie together, so that one comparison tells a pointer into any. A spare one comes
    // first, for pointers that run backwards.
    msdump_sim::Window& local = windows[kLocalWindow];
    if (local.size == 0) {
        constexpr uint64_t kBytes = (kMaxFibres + 1) * kLocalPitch;
        if (const uint64_t start = map_memory(kBytes)) local = {start, kBytes};
        // A dry run has no use for them, and sharing them with it would cost a page fault for each page.
        madvise(reinterpret_cast<void*>(local.start), local.size, MADV_WIPEONFORK);
    }
    const uint64_t stack =
        local.size != 0 && fibre_count < kMaxFibres ? map_memory(kGuardBytes + kStackBytes) : 0;
    if (stack == 0) return nullptr;
    mprotect(reinterpret_cast<void*>(stack), kGuardBytes, PROT_NONE);
    auto* const fibre = new Fibre;
    fibre->core.local_memory = reinterpret_cast<uint8_t*>(local.start + ++fibre_count * kLocalPitch);
    fibre->core.stack_high = stack + kGuardBytes + kStackBytes;
    return fibre;
}

void Fibre::give_back() {
    const std::lock_guard lock(pool_lock);
    spare_fibres.push_back(this);
}

void Fibre::prepare(void (*start)(), ucontext_t* then) {
    getcontext(&context);
    context.uc_stack.ss_sp = reinterpret_cast<void*>(core.stack_high - kStackBytes);
    context.uc_stack.ss_size = kStackBytes;
    context.uc_link = then;
    makecontext(&context, start, 0);
}

}  // namespace sim
