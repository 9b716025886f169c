#include "device/runner.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

#include "device/accelerator.h"
#include "device/checked_launch.h"
#include "device/dry_run.h"
#include "device/kernel_image.h"
#include "engine/digest.h"
#include "engine/watcher.h"

namespace sim {
namespace {

// The callbacks of the kernel interface take no context.
Fault* shared_fault;
const MemoryHeader* header;

void claim_fault() {
    thread_local bool claimed_here = false;
    if (claimed_here) _exit(1);
    claimed_here = true;
    if (!shared_fault->claimed.exchange(true)) return;
    for (;;) pause();
}

[[noreturn]] void fail(const char* message) {
    if (is_dry_run()) end_dry_run("a block fails");
    claim_fault();
    const bool has_text = message != nullptr && *message != '\0';
    std::snprintf(shared_fault->message, sizeof shared_fault->message, "%s",
                  has_text ? message : "it gave no reason");
    std::fflush(stdout);
    note_failure();
    show_fault_to_debugger(shared_fault->message);
    _exit(1);
}

[[noreturn]] void fail_with_errno(const char* action) {
    fail((std::string(action) + ": " + std::strerror(errno)).c_str());
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
    if (goes_on_after(signal, context)) return;
    claim_fault();
    shared_fault->signal = signal;
    shared_fault->address = reinterpret_cast<uint64_t>(info->si_addr);
    note_crash(signal, shared_fault->address);
    _exit(1);
}

// Leaving through _exit also keeps a crash away from the system's core dump collector.
void catch_fatal_signals() {
    static char memory[size_t{1} << 17U];
    stack_t stack{};
    stack.ss_sp = memory;
    stack.ss_size = sizeof memory;
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = on_fatal_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP})
        sigaction(signal, &action, nullptr);
}

int find_allocation(uint64_t address, uint64_t* base, uint64_t* size) {
    const Region region = address >= header->region_starts[kProgramRegion] ? kProgramRegion : kRuntimeRegion;
    const Extent extent = header->tables[region].find(address);
    if (extent.size == 0) return 0;
    if (base != nullptr) *base = extent.base;
    if (size != nullptr) *size = extent.size;
    return 1;
}

void map_device_memory(int memory_file) {
    void* mapped = mmap(nullptr, kHeaderSize, PROT_READ, MAP_SHARED, memory_file, 0);
    if (mapped == MAP_FAILED) fail_with_errno("the device process cannot map the allocation tables");
    header = static_cast<const MemoryHeader*>(mapped);
    void* base = reinterpret_cast<void*>(header->base);
    if (mmap(base, header->size, PROT_NONE, MAP_SHARED, memory_file, kHeaderSize) != base) {
        fail("the device process cannot map device memory at its address");
    }
    madvise(base, header->size, MADV_DONTDUMP);
    const uint64_t program = header->region_starts[kProgramRegion];
    set_device_memory(program, header->base + header->size - program);
}

// Only memory up to the last allocation is open, so that a runaway kernel faults instead of filling the RAM.
void open_allocated_memory() {
    static uint64_t open_sizes[kRegionCount];
    for (const Region region : {kRuntimeRegion, kProgramRegion}) {
        const uint64_t start = header->region_starts[region];
        const Extent last = header->tables[region].last_up_to(UINT64_MAX);
        const uint64_t size = last.size == 0 ? 0 : round_up(last.base + last.size - start, kPageMultiple);
        uint64_t& open_size = open_sizes[region];
        if (size == open_size) continue;
        const int status = size > open_size
                               ? mprotect(reinterpret_cast<void*>(start + open_size), size - open_size,
                                          PROT_READ | PROT_WRITE)
                               : mprotect(reinterpret_cast<void*>(start + size), open_size - size, PROT_NONE);
        if (status != 0) fail_with_errno("the device process cannot open device memory");
        open_size = size;
    }
}

std::string receive_bytes(int socket, size_t size) {
    std::string bytes(size, '\0');
    if (!receive_all(socket, bytes.data(), size)) _exit(0);
    return bytes;
}

KernelImage load_image(const std::string& image) {
    // The file stays open: the loader knows a library by its path, so no later image may get this number.
    const int file = memfd_create("msdump-sim-kernel", MFD_CLOEXEC);
    if (file < 0 || write(file, image.data(), image.size()) != static_cast<ssize_t>(image.size())) {
        fail_with_errno("the device process cannot store the kernel");
    }
    // A debugger opens the same path, and to it `self` would be the debugger.
    char process[32] = "";
    if (readlink("/proc/self", process, sizeof process - 1) < 0)
        fail_with_errno("the device process cannot read /proc");
    void* library = dlopen(("/proc/" + std::string(process) + "/fd/" + std::to_string(file)).c_str(),
                           RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fail((std::string("its shared object does not load: ") + dlerror()).c_str());
    return {library, image};
}

void run_kernel(const KernelImage& image, const std::string& entry_name, const LaunchRequest& request) {
    void* library = image.library();
    const auto entry = reinterpret_cast<MsdumpKernelEntry>(dlsym(library, entry_name.c_str()));
    if (entry == nullptr) fail(("its shared object does not export " + entry_name).c_str());
    if (find_allocation(request.args, nullptr, nullptr) == 0) fail("its arguments are not in device memory");
    open_allocated_memory();
    const MsdumpKernelLaunch launch{sizeof launch,
                                    request.block_count,
                                    reinterpret_cast<const uint8_t*>(request.args),
                                    request.args_size,
                                    find_allocation,
                                    fail,
                                    nullptr,
                                    accelerator_for(image, {header->base, header->size}),
                                    msdump_engine()};
    set_variables_digest([&image] {
        uint64_t digest = 0;
        for (const Extent& segment : image.variables())
            digest = mixed(digest, digest_of(reinterpret_cast<const void*>(segment.base), segment.size));
        return digest;
    });
    if (is_checking()) {
        run_checked(entry, launch, library);
    } else {
        entry(&launch);
    }
    std::fflush(stdout);
}

}  // namespace

void run_launches(int socket, int memory_file, Fault& fault) {
    shared_fault = &fault;
    catch_fatal_signals();
    // What a kernel printed just before it crashed is what its author most wants to see.
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    map_device_memory(memory_file);
    std::map<uint64_t, KernelImage> images;
    for (LaunchRequest request{}; receive_all(socket, &request, sizeof request);) {
        const std::string entry_name = receive_bytes(socket, request.entry_size);
        KernelImage& image = images[request.image_id];
        if (request.image_size != 0) image = load_image(receive_bytes(socket, request.image_size));
        run_kernel(image, entry_name, request);
        const LaunchReply finished{0};
        if (!send_all(socket, &finished, sizeof finished)) break;
    }
    _exit(0);
}

}  // namespace sim
