// The SPM buffer: a place in GM where a kernel parks tensors for which UB has no room.
#pragma once

#include "copy.h"

namespace msdump_sim {

// Its calls order themselves against the pipes that may use the tensor before and after.
class SpillBuffer {
public:
    template <typename Element>
    void InitSpmBuffer(const AscendC::GlobalTensor<Element>& workspace, int32_t /*bytes*/) {
        memory_ = workspace.GetPhyAddr();
    }

    template <typename Element>
    void WriteSpmBuffer(const AscendC::LocalTensor<Element>& src, const AscendC::DataCopyParams& params,
                        int32_t offset = 0) {
        constexpr const char* kCall = "WriteSpmBuffer";
        control(kCall, Control::kOrder, Pipe::kVector, Pipe::kMte3);
        control(kCall, Control::kOrder, Pipe::kMte2, Pipe::kMte3);
        DataCopy(memory<Element>(kCall)[offset], src, params);
        control(kCall, Control::kOrder, Pipe::kMte3, Pipe::kMte2);
        control(kCall, Control::kOrder, Pipe::kMte3, Pipe::kVector);
    }

    template <typename Element>
    void ReadSpmBuffer(const AscendC::LocalTensor<Element>& dst, const AscendC::DataCopyParams& params,
                       int32_t offset = 0) {
        constexpr const char* kCall = "ReadSpmBuffer";
        control(kCall, Control::kOrder, Pipe::kVector, Pipe::kMte2);
        DataCopy(dst, memory<Element>(kCall)[offset], params);
        control(kCall, Control::kOrder, Pipe::kMte2, Pipe::kVector);
        control(kCall, Control::kOrder, Pipe::kMte2, Pipe::kMte3);
    }

    // A count of 0 stands for the tensor's shape.
    template <typename Element>
    void WriteSpmBuffer(const AscendC::LocalTensor<Element>& src, int32_t count, int32_t offset = 0) {
        WriteSpmBuffer(src, one_row(src, count), offset);
    }

    template <typename Element>
    void ReadSpmBuffer(const AscendC::LocalTensor<Element>& dst, int32_t count, int32_t offset = 0) {
        ReadSpmBuffer(dst, one_row(dst, count), offset);
    }

private:
    template <typename Element>
    AscendC::GlobalTensor<Element> memory(const char* call) const {
        if (memory_ == nullptr) fault(call, "the pipe has no SPM buffer: InitSpmBuffer was not called");
        AscendC::GlobalTensor<Element> tensor;
        tensor.SetGlobalBuffer(static_cast<Element*>(memory_));
        return tensor;
    }

    template <typename Element>
    static AscendC::DataCopyParams one_row(const AscendC::LocalTensor<Element>& tensor, int32_t count) {
        const uint64_t elements = count != 0 ? count : GetShapeSize(tensor.GetShapeInfo());
        return {1, bytes_for<Element>(elements) / kDataBlockBytes, 0, 0};
    }

    void* memory_ = nullptr;
};

}  // namespace msdump_sim
