#pragma once

#include <optional>
#include <set>
#include <string>

#include "runtime/core/binary.h"
#include "runtime/core/descriptor.h"

namespace sim {

class Runtime;

struct KernelCall {
    std::shared_ptr<const Image> image;
    std::string entry;
    uint64_t args;
    uint64_t args_size;
    uint32_t block_count;
};

// The host's end of the process that runs one stream's kernels. It starts on demand, and again after a fault.
class DeviceProcess {
public:
    // Releases the runtime's lock while the kernel runs. Returns the text of its fault, if any.
    std::optional<std::string> run(Runtime& runtime, const KernelCall& call);
    // Makes a `run` on another thread return, once the kernel is dead.
    void kill() const;
    void disconnect();

private:
    void start(Runtime& runtime);
    std::optional<std::string> exchange(const KernelCall& call, bool with_image) const;

    Descriptor socket_;
    std::set<uint64_t> images_sent_;
};

}  // namespace sim
