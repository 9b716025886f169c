// The host's side of `kernel<<<blocks, control, stream>>>(arguments)`.
//
// `msdump sim cc` turns that into `(PendingLaunch(blocks, control, stream), kernel(arguments), status())`,
// and the kernel's body into a call of launch().
#pragma once

#include <cstdio>
#include <mutex>

#include "../acl/acl.h"
#include "../ascendc/entry.h"
#include "../runtime/kernel.h"
// Host code counts on the vendor's kernel_operator.h for memcpy and memcpy_s.
#include "../securec.h"

namespace msdump_sim {

class PendingLaunch {
public:
    template <typename Control = std::nullptr_t>
    explicit PendingLaunch(uint32_t block_count, Control = {}, aclrtStream target = nullptr)
        : blocks(block_count), stream(target), outer_(innermost) {
        innermost = this;
    }
    PendingLaunch(const PendingLaunch&) = delete;
    PendingLaunch& operator=(const PendingLaunch&) = delete;
    ~PendingLaunch() {
        if (innermost == this) innermost = outer_;
    }

    // Ends the launch, though the object lives on until the end of its expression.
    static uint32_t status() { return std::exchange(innermost, innermost->outer_)->result; }

    // Working out one launch's arguments may start another.
    static inline thread_local PendingLaunch* innermost;

    const uint32_t blocks;
    const aclrtStream stream;
    aclError result = ACL_SUCCESS;

private:
    PendingLaunch* outer_;
};

// The body that an __aicore__ function has on the host's side. The build looks for calls of it.
[[noreturn, gnu::noinline]] inline void refuse_device_function() {
    std::fputs("msdump: host code called an __aicore__ function: declare it __host__ __aicore__\n", stderr);
    __builtin_abort();
}

using StubAddress = void (*)();

template <typename... Parameters>
StubAddress address_of_stub(void (*stub)(Parameters...)) {
    return reinterpret_cast<StubAddress>(stub);
}

// The kernels of one source file. They are loaded at the first launch.
class Module {
public:
    struct Function {
        StubAddress stub;
        const char* name;
        uint64_t key;
    };

    // The build writes this in assembly, once it has the device's object.
    struct Contents {
        const char* image;
        size_t size;
        // Ends with an empty one.
        const Function* functions;
    };

    explicit Module(const Contents& contents)
        : image_(contents.image), size_(contents.size), functions_(contents.functions) {}

    // `block` has room for one more word after its `size` bytes.
    aclError launch(StubAddress stub, const PendingLaunch& pending, uint8_t* block, uint32_t size) {
        const Function* function = functions_;
        while (function->stub != nullptr && function->stub != stub) ++function;
        if (function->stub == nullptr) return ACL_ERROR_INVALID_PARAM;
        const aclError status = load_once();
        return status != ACL_SUCCESS ? status : send(*function, pending, block, size);
    }

protected:
    ~Module() = default;

    const char* const image_;
    const size_t size_;
    void* binary_ = nullptr;

private:
    virtual aclError load() = 0;
    virtual aclError send(const Function&, const PendingLaunch&, uint8_t* block, uint32_t size) = 0;

    aclError load_once() {
        const std::lock_guard<std::mutex> lock(mutex_);
        return binary_ != nullptr ? ACL_SUCCESS : load();
    }

    const Function* const functions_;
    std::mutex mutex_;
};

// Makes the calls that the vendor's compiler generates.
class LoadedModule final : public Module {
public:
    using Module::Module;

private:
    aclError load() override { return aclrtBinaryLoadFromData(image_, size_, nullptr, &binary_); }

    aclError send(const Function& function, const PendingLaunch& pending, uint8_t* block,
                  uint32_t size) override {
        aclrtFuncHandle handle = nullptr;
        if (const aclError status = aclrtBinaryGetFunction(binary_, function.name, &handle)) return status;
        return aclrtLaunchKernelWithHostArgs(handle, pending.blocks, pending.stream, nullptr, block, size,
                                             nullptr, 0);
    }
};

// Makes the calls that the vendor's ascendc_library generates.
class RegisteredModule final : public Module {
public:
    using Module::Module;

private:
    aclError load() override {
        const rtDevBinary_t binary = {RT_DEV_BINARY_MAGIC_ELF_AIVEC, 0, image_, size_};
        return rtRegisterAllKernel(&binary, &binary_);
    }

    // The last argument is an overflow flag, which lives only for the call.
    aclError send(const Function& function, const PendingLaunch& pending, uint8_t* block,
                  uint32_t size) override {
        void* overflow = nullptr;
        if (const aclError status = aclrtMalloc(&overflow, 8, ACL_MEM_MALLOC_HUGE_FIRST)) return status;
        __builtin_memcpy(block + size, &overflow, sizeof overflow);
        rtArgsEx_t args = {};
        args.args = block;
        args.argsSize = size + sizeof overflow;
        const aclError status = rtKernelLaunchWithHandle(binary_, function.key, pending.blocks, &args,
                                                         nullptr, pending.stream, nullptr);
        aclrtFree(overflow);
        return status;
    }
};

template <typename... Parameters>
void launch(Module& module, void (*stub)(Parameters...),
            const std::enable_if_t<true, Parameters>&... arguments) {
    if (PendingLaunch::innermost == nullptr) {
        std::fputs("msdump: a kernel was called like a function: launch it with <<<>>>\n", stderr);
        __builtin_abort();
    }
    static constexpr ArgumentLayout<Parameters...> kLayout;
    // Whole words, and the runtime refuses an empty block.
    constexpr uint32_t kSize = kLayout.size == 0 ? 8 : (kLayout.size + 7) / 8 * 8;
    alignas(8) uint8_t block[kSize + 8] = {};
    [[maybe_unused]] const auto* place = kLayout.places;
    (__builtin_memcpy(block + place++->offset, &arguments, sizeof(Parameters)), ...);
    PendingLaunch& pending = *PendingLaunch::innermost;
    pending.result = module.launch(address_of_stub(stub), pending, block, kSize);
}

}  // namespace msdump_sim
