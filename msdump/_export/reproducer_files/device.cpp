#include "device.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <map>

#define REQUIRE(function, ...) require(#function, function(__VA_ARGS__))

namespace {

constexpr char kMarginByte = '\xA5';
// aclrtMalloc rounds a size up to this, and adds as much again.
constexpr uint64_t kPaddingUnit = 32;

std::string describe(const char* call, aclError code) {
    const char* detail = aclGetRecentErrMsg();
    return call + (" returned " + std::to_string(code)) +
           (detail && *detail ? ": " + std::string(detail) : "");
}

void require(const char* call, aclError code) {
    if (code != ACL_SUCCESS) throw SetupError(describe(call, code));
}

std::string word(uint64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

// Load options and launch attributes have one layout: a 32-bit number, then a union.
template <typename Entry>
std::vector<Entry> entries_for(const std::vector<Option>& options) {
    std::vector<Entry> entries(options.size());
    for (size_t i = 0; i < options.size(); i++) {
        std::memset(&entries[i], 0, sizeof(Entry));
        std::memcpy(&entries[i], &options[i].id, sizeof options[i].id);
        std::memcpy(&entries[i].value, &options[i].value, sizeof options[i].value);
    }
    return entries;
}

}  // namespace

uint64_t DataFolder::size_of(const char* file) const {
    struct stat status;
    if (stat(path_of(file).c_str(), &status) != 0) {
        throw SetupError("cannot read " + path_of(file) + ": " + std::strerror(errno) +
                         ". Name the exported data folder with --data");
    }
    return status.st_size;
}

void DataFolder::require_size(const char* file, uint64_t size) const {
    if (size_of(file) != size) {
        throw SetupError(path_of(file) + " has " + std::to_string(size_of(file)) + " bytes, and must have " +
                         std::to_string(size));
    }
}

std::string DataFolder::read(const char* file, uint64_t offset, uint64_t size) const {
    std::string bytes(size, '\0');
    FILE* stream = std::fopen(path_of(file).c_str(), "rb");
    const bool is_whole =
        stream && fseeko(stream, offset, SEEK_SET) == 0 && std::fread(bytes.data(), 1, size, stream) == size;
    if (stream) std::fclose(stream);
    if (!is_whole) throw SetupError("cannot read " + path_of(file));
    return bytes;
}

Device::Device(const Launch& launch, const DataFolder& data, int32_t number, int32_t timeout_ms)
    : launch_(launch), data_(data), number_(number), timeout_ms_(timeout_ms) {
    data.require_size("arguments.bin", launch.argument_bytes);
    for (const Region& region : launch.regions) data.require_size(region.file, region.size);
    for (const Output& output : launch.outputs) data.require_size(output.expected_file, output.size);

    REQUIRE(aclInit, nullptr);
    REQUIRE(aclrtSetDevice, number);
    REQUIRE(aclrtCreateStream, &stream_);
    load_kernel();
    for (const Region& region : launch.regions) {
        void* base = nullptr;
        REQUIRE(aclrtMalloc, &base, region.size + 2 * launch.margin + launch.alignment,
                ACL_MEM_MALLOC_HUGE_FIRST);
        char* earliest = static_cast<char*>(base) + launch.margin;
        const uint64_t distance = region.captured_address - reinterpret_cast<uintptr_t>(earliest);
        allocations_.push_back(base);
        starts_.push_back(earliest + distance % launch.alignment);
    }
}

void Device::load_kernel() {
    auto entries = entries_for<aclrtBinaryLoadOption>(launch_.load_options);
    aclrtBinaryLoadOptions list{entries.data(), entries.size()};
    // The runtime refuses an empty list, but takes a null one.
    aclrtBinaryLoadOptions* options = entries.empty() ? nullptr : &list;
    aclrtBinHandle binary = nullptr;
    if (launch_.loads_from_file) {
        REQUIRE(aclrtBinaryLoadFromFile, data_.path_of("kernel.o").c_str(), options, &binary);
    } else {
        image_ = data_.read("kernel.o", 0, data_.size_of("kernel.o"));
        REQUIRE(aclrtBinaryLoadFromData, image_.data(), image_.size(), options, &binary);
    }
    const aclError code = aclrtBinaryGetFunction(binary, launch_.kernel, &function_);
    if (code != ACL_SUCCESS && launch_.has_tiling_key) {
        std::printf("kernel.o has no entry of that name: using tiling key %s\n",
                    std::to_string(launch_.tiling_key).c_str());
        REQUIRE(aclrtBinaryGetFunctionByEntry, binary, launch_.tiling_key, &function_);
    } else {
        require("aclrtBinaryGetFunction", code);
    }
}

std::string Device::run(const Output* spoiled) {
    for (size_t region = 0; region < starts_.size(); region++) restore(region, spoiled);
    for (const Pointer& pointer : launch_.pointers) {
        if (pointer.holder != kArguments) write(pointer.holder, pointer.offset, new_address(pointer));
    }
    std::string arguments = relocated_arguments();
    auto attributes = entries_for<aclrtLaunchKernelAttr>(launch_.attributes);
    aclrtLaunchKernelCfg config{attributes.data(), attributes.size()};
    auto& placeholders = launch_.placeholders;

    aclError code =
        enqueue(function_, stream_, attributes.empty() ? nullptr : &config, arguments.data(),
                arguments.size(), placeholders.empty() ? nullptr : placeholders.data(), placeholders.size());
    if (code != ACL_SUCCESS) return describe("the launch", code);
    code = aclrtSynchronizeStreamWithTimeout(stream_, timeout_ms_);
    if (code == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT) return "the kernel did not finish in time (--timeout)";
    if (code != ACL_SUCCESS) return describe("waiting for the kernel", code);

    // The expected bytes hold the captured addresses.
    for (const Pointer& pointer : launch_.pointers) {
        if (pointer.holder == kArguments) continue;
        if (read(pointer.holder, pointer.offset, sizeof(uint64_t)) == new_address(pointer)) {
            const uint64_t captured =
                launch_.regions[pointer.target].captured_address + pointer.target_offset;
            write(pointer.holder, pointer.offset, word(captured));
        }
    }
    return "";
}

void Device::restore(int region, const Output* spoiled) {
    const Region& saved = launch_.regions[region];
    const std::string margin(launch_.margin, kMarginByte);
    write(region, -static_cast<int64_t>(launch_.margin), margin);
    write(region, saved.size, margin);
    for (uint64_t done = 0; done < saved.size; done += kChunkBytes) {
        std::string chunk = data_.read(saved.file, done, std::min(kChunkBytes, saved.size - done));
        if (spoiled && spoiled->region == region) {
            const uint64_t end = std::min<uint64_t>(done + chunk.size(), spoiled->offset + spoiled->size);
            for (uint64_t at = std::max(done, spoiled->offset); at < end; at++) chunk[at - done] ^= '\xFF';
        }
        write(region, done, chunk);
    }
}

std::string Device::relocated_arguments() const {
    std::string arguments = data_.read("arguments.bin", 0, launch_.argument_bytes);
    for (const Pointer& pointer : launch_.pointers) {
        if (pointer.holder != kArguments) continue;
        arguments.replace(pointer.offset, sizeof(uint64_t), new_address(pointer));
    }
    for (const SystemSlot& slot : launch_.system_slots) {
        void* address = nullptr;
        require("fetching a system address", slot.fetch(&address));
        arguments.replace(slot.offset, sizeof(uint64_t), word(reinterpret_cast<uintptr_t>(address)));
    }
    return arguments;
}

std::string Device::new_address(const Pointer& pointer) const {
    return word(reinterpret_cast<uintptr_t>(starts_[pointer.target]) + pointer.target_offset);
}

void Device::write(int region, int64_t offset, const std::string& bytes) {
    REQUIRE(aclrtMemcpy, starts_[region] + offset, bytes.size(), bytes.data(), bytes.size(),
            ACL_MEMCPY_HOST_TO_DEVICE);
}

std::string Device::read(int region, int64_t offset, uint64_t size) const {
    std::string bytes(size, '\0');
    REQUIRE(aclrtMemcpy, bytes.data(), size, starts_[region] + offset, size, ACL_MEMCPY_DEVICE_TO_HOST);
    return bytes;
}

void Device::restore_addresses(std::string& bytes, const std::string& expected) const {
    if (bytes == expected) return;
    std::map<uint64_t, const Region*> regions;
    for (size_t number = 0; number < starts_.size(); number++) {
        regions[reinterpret_cast<uint64_t>(starts_[number])] = &launch_.regions[number];
    }
    uint64_t word = 0;
    for (size_t at = 0; at + sizeof word <= bytes.size(); at++) {
        std::memcpy(&word, &bytes[at], sizeof word);
        const auto next = regions.upper_bound(word);
        if (next == regions.begin() || std::memcmp(&word, &expected[at], sizeof word) == 0) continue;
        const auto& [start, region] = *std::prev(next);
        if (word - start > region->size) continue;
        word += region->captured_address - start;
        std::memcpy(&bytes[at], &word, sizeof word);
    }
}

bool Device::was_overrun(int region) const {
    const uint64_t size = launch_.regions[region].size;
    const uint64_t padding = -size % kPaddingUnit + kPaddingUnit;
    const std::string around = read(region, -static_cast<int64_t>(launch_.margin), launch_.margin) +
                               read(region, size + padding, launch_.margin - padding);
    return around.find_first_not_of(kMarginByte) != std::string::npos;
}

void Device::close() {
    for (void* allocation : allocations_) REQUIRE(aclrtFree, allocation);
    REQUIRE(aclrtDestroyStream, stream_);
    REQUIRE(aclrtResetDevice, number_);
    require("aclFinalize", aclFinalize());
}
