#include "checks/sites.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <cinttypes>
#include <cstdio>
#include <fstream>

#include "engine/digest.h"

namespace sim {
namespace {

// The engine's own frames, above the kernel's.
constexpr int kMaxEngineFrames = 16;

struct Walk {
    uint64_t image_start;
    uint64_t image_size;
    CallStack stack{};
    size_t depth = 0;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* shared) {
    auto& walk = *static_cast<Walk*>(shared);
    int was_interrupted = 0;
    const uint64_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    // A return address may belong to the line after the call.
    const uint64_t offset = address - (was_interrupted != 0 ? 0 : 1) - walk.image_start;
    if (offset < walk.image_size) walk.stack[walk.depth++] = offset;
    return walk.depth == walk.stack.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

// The same on x86-64 and aarch64.
struct Frame {
    const Frame* caller;
    uint64_t return_address;
};

}  // namespace

Sites::Sites(void* library) {
    link_map* image = nullptr;
    if (dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&image)) != 0) return;
    image_start_ = image->l_addr;
    // The dynamic section lies behind the code.
    image_size_ = reinterpret_cast<uint64_t>(image->l_ld) - image_start_;
    // The unwinder sets itself up on first use, which must not happen in a signal handler.
    unwind();
}

Site Sites::here(const char* call) {
    CallStack stack{};
    size_t depth = 0;
    const auto* frame = static_cast<const Frame*>(__builtin_frame_address(0));
    for (int outside = 0; depth < stack.size() && outside < kMaxEngineFrames; frame = frame->caller) {
        const uint64_t offset = frame->return_address - 1 - image_start_;
        if (offset < image_size_) {
            stack[depth++] = offset;
        } else if (depth != 0) {
            break;
        } else {
            ++outside;
        }
        if (frame->caller <= frame) break;
    }
    return number_of(call, stack);
}

CallStack Sites::unwind() const {
    Walk walk{image_start_, image_size_};
    _Unwind_Backtrace(visit_frame, &walk);
    return walk.stack;
}

Site Sites::number_of(const char* call, const CallStack& stack) {
    uint64_t key = 0;
    for (size_t depth = 0; depth < stack.size() && stack[depth] != 0; ++depth) key = mixed(key, stack[depth]);
    Site& recent = recent_[key % recent_.size()];
    if (recent != 0 && entries_[recent].key == key) return recent;
    const auto [found, is_new] = by_key_.try_emplace(key, entries_.size());
    if (is_new) entries_.push_back({call, stack, key});
    return recent = found->second;
}

void Sites::save(const std::string& path) const {
    std::ofstream file(path);
    for (const Entry& entry : entries_) {
        char stack[kMaxStackText] = "";
        print_stack(stack, entry.stack);
        file << entry.call << '\t' << stack << '\n';
    }
}

int print_stack(char* text, const CallStack& stack) {
    int size = 0;
    for (const uint64_t offset : stack) {
        if (offset != 0) size += std::snprintf(text + size, kMaxStackText - size, "%" PRIx64 " ", offset);
    }
    return size;
}

}  // namespace sim
