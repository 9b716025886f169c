#include "runtime/core/device_process.h"

#include <algorithm>

#include "runtime/core/runtime.h"
#include "runtime/core/spawn.h"

namespace sim {
namespace {

// A device process never unloads an image and keeps a descriptor for each, so it is replaced now and then.
constexpr size_t kMaxImagesPerProcess = 256;

}  // namespace

std::optional<std::string> DeviceProcess::run(Runtime& runtime, const KernelCall& call) {
    if (images_sent_.size() == kMaxImagesPerProcess && images_sent_.count(call.image->id) == 0) disconnect();
    if (!socket_.is_open()) start(runtime);
    const bool with_image = images_sent_.insert(call.image->id).second;
    std::optional<std::string> fault;
    runtime.reconcile_host_ranges();
    {
        const Runtime::Unlocked unlocked(runtime);
        fault = exchange(call, with_image);
    }
    runtime.reconcile_host_ranges();
    if (fault) disconnect();
    return fault;
}

void DeviceProcess::kill() const {
    if (socket_.is_open()) shutdown(socket_.number(), SHUT_WR);
}

void DeviceProcess::disconnect() {
    kill();
    socket_ = Descriptor();
    images_sent_.clear();
}

void DeviceProcess::start(Runtime& runtime) {
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    Descriptor host_end(ends[0], "connect to a device process");
    const Descriptor device_end(ends[1], "connect to a device process");
    spawn_device(device_end.number(), runtime.memory().file(), runtime.environment);
    socket_ = std::move(host_end);
}

std::optional<std::string> DeviceProcess::exchange(const KernelCall& call, bool with_image) const {
    const int socket = socket_.number();
    const LaunchRequest request{call.image->id,   with_image ? call.image->bytes.size() : 0,
                                call.args,        call.args_size,
                                call.block_count, static_cast<uint32_t>(call.entry.size())};
    // One write wakes the device once. If it fails, the reply says why.
    const std::string message =
        std::string(reinterpret_cast<const char*>(&request), sizeof request) + call.entry;
    if (send_all(socket, message.data(), message.size()))
        send_all(socket, call.image->bytes.data(), request.image_size);

    if (LaunchReply reply{}; receive_all(socket, &reply, sizeof reply)) {
        if (reply.fault_size == 0) return std::nullopt;
        std::string fault(std::min<size_t>(reply.fault_size, kMaxFaultSize), '\0');
        if (receive_all(socket, fault.data(), fault.size())) return fault;
    }
    return "the device process ended unexpectedly";
}

}  // namespace sim
