// The file helpers that the vendor's launch sample expects.
#pragma once

#include <fstream>
#include <string>

namespace kernel {

inline bool ReadFile(const std::string& path, size_t& size, void* buffer, size_t capacity) {
    std::ifstream file(path, std::ios::binary);
    size = file.read(static_cast<char*>(buffer), static_cast<std::streamsize>(capacity)).gcount();
    return size > 0;
}

inline bool WriteFile(const std::string& path, const void* buffer, size_t size) {
    std::ofstream file(path, std::ios::binary);
    return file.write(static_cast<const char*>(buffer), static_cast<std::streamsize>(size)).good();
}

}  // namespace kernel
