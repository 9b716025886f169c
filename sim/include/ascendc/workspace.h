// The workspace, whose start the system keeps for itself, and filling GM with a value.
#pragma once

#include <type_traits>

#include "constants.h"
#include "tensor.h"

namespace msdump_sim {

// Forgotten when the launch ends.
inline thread_local uint8_t* system_workspace;

inline void set_system_workspace(uint8_t* base) { system_workspace = base; }

template <typename Element>
void fill_global(const char* call, const AscendC::GlobalTensor<Element>& tensor, uint64_t count,
                 Element value) {
    if (count == 0) return;
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, sizeof value, &bytes))
        fault(call, "the count is %" PRId64, static_cast<int64_t>(count));
    uint8_t* target = address_of(tensor).writable(call, bytes);
    for (uint64_t at = 0; at < bytes; at += sizeof value) __builtin_memcpy(target + at, &value, sizeof value);
}

}  // namespace msdump_sim

inline uint8_t* GetSysWorkSpacePtr() { return msdump_sim::system_workspace; }

namespace AscendC {

using ::GetSysWorkSpacePtr;

// An operator's entry is given the user's part, and passing that on must not move the base.
inline void SetSysWorkspace(uint8_t* workspace) {
    if (msdump_sim::system_workspace == nullptr) msdump_sim::set_system_workspace(workspace);
}

inline void SetSysWorkspaceForce(uint8_t* workspace) { msdump_sim::set_system_workspace(workspace); }

inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    return (msdump_sim::system_workspace != nullptr ? msdump_sim::system_workspace : workspace) +
           RESERVED_WORKSPACE;
}

template <typename Element>
void InitOutput(const GlobalTensor<Element>& tensor, uint32_t count,
                std::enable_if_t<true, Element> value = 0) {
    msdump_sim::fill_global("InitOutput", tensor, count, value);
}

template <typename Element>
void InitGlobalMemory(const GlobalTensor<Element>& tensor, uint64_t count,
                      std::enable_if_t<true, Element> value) {
    msdump_sim::fill_global("InitGlobalMemory", tensor, count, value);
}

template <typename Element>
void Fill(const GlobalTensor<Element>& tensor, uint64_t count, std::enable_if_t<true, Element> value) {
    msdump_sim::fill_global("Fill", tensor, count, value);
}

}  // namespace AscendC
