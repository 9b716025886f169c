// The workspace, whose start the system keeps for itself, and filling GM with a value.
#pragma once

#include <type_traits>

#include "constants.h"
#include "tensor.h"

namespace msdump_sim {

// The library fills a part of UB with the vector unit, and copies that out.
template <typename Element>
MSDUMP_INLINE void fill_global(const char* call, const AscendC::GlobalTensor<Element>& tensor, uint64_t count,
                               Element value) {
    control(call, Control::kOrder, Pipe::kVector, Pipe::kMte3);
    issue({call, Operation::kFill, {}, operand(tensor), {value_operand(value)}, 0, 0, {count}});
}

}  // namespace msdump_sim

inline uint8_t* GetSysWorkSpacePtr() {
    return reinterpret_cast<uint8_t*>(
        msdump_sim::control("GetSysWorkSpacePtr", msdump_sim::Control::kSystemWorkspace));
}

namespace AscendC {

using ::GetSysWorkSpacePtr;

// An operator's entry is given the user's part, and passing that on must not move the base.
inline void SetSysWorkspace(uint8_t* workspace) {
    msdump_sim::control("SetSysWorkspace", msdump_sim::Control::kSetSystemWorkspace, workspace, false);
}

inline void SetSysWorkspaceForce(uint8_t* workspace) {
    msdump_sim::control("SetSysWorkspaceForce", msdump_sim::Control::kSetSystemWorkspace, workspace, true);
}

inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    uint8_t* const system = GetSysWorkSpacePtr();
    return (system != nullptr ? system : workspace) + RESERVED_WORKSPACE;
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
    msdump_sim::control("InitGlobalMemory", msdump_sim::Control::kBarrier, msdump_sim::Pipe::kMte3);
}

template <typename Element>
void Fill(const GlobalTensor<Element>& tensor, uint64_t count, std::enable_if_t<true, Element> value) {
    msdump_sim::fill_global("Fill", tensor, count, value);
    msdump_sim::control("Fill", msdump_sim::Control::kBarrier, msdump_sim::Pipe::kMte3);
}

}  // namespace AscendC
