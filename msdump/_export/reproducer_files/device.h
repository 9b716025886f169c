// Puts the captured launch on a device, and runs it.
#pragma once

#include <stdexcept>
#include <string>

#include "launch.h"

// Data moves in pieces of this size, so a tensor may be larger than the host's memory.
constexpr uint64_t kChunkBytes = 8 << 20;

struct SetupError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class DataFolder {
public:
    explicit DataFolder(std::string path) : path_(std::move(path)) {}
    std::string path_of(const char* file) const { return path_ + "/" + file; }
    uint64_t size_of(const char* file) const;
    void require_size(const char* file, uint64_t size) const;
    std::string read(const char* file, uint64_t offset, uint64_t size) const;

private:
    std::string path_;
};

class Device {
public:
    Device(const Launch& launch, const DataFolder& data, int32_t number, int32_t timeout_ms);

    // Restores memory, with every bit of `spoiled` flipped, and launches. Returns the failure, or "".
    std::string run(const Output* spoiled = nullptr);
    // An offset may be negative, or past the end, by the launch's margin.
    std::string read(int region, int64_t offset, uint64_t size) const;
    // Turns addresses that the kernel stored into the captured ones. Bytes that are as expected stay.
    void restore_addresses(std::string& bytes, const std::string& expected) const;
    // Whether the kernel wrote around the region, beyond the padding that every allocation has.
    bool was_overrun(int region) const;
    // Not after a failure: the runtime may wait for a kernel that never ends.
    void close();

private:
    void load_kernel();
    void write(int region, int64_t offset, const std::string& bytes);
    void restore(int region, const Output* spoiled);
    std::string relocated_arguments() const;
    std::string new_address(const Pointer& pointer) const;

    Launch launch_;
    const DataFolder& data_;
    int32_t number_;
    int32_t timeout_ms_;
    std::string image_;
    aclrtStream stream_ = nullptr;
    aclrtFuncHandle function_ = nullptr;
    std::vector<void*> allocations_;
    std::vector<char*> starts_;
};
