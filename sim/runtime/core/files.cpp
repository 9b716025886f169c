#include "runtime/core/files.h"

#include <sys/stat.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

namespace sim {

std::optional<std::string> read_file(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    std::string bytes(static_cast<size_t>(status.st_size), '\0');
    FILE* file = std::fopen(path.c_str(), "rbe");
    if (file == nullptr) return std::nullopt;
    const bool complete = std::fread(bytes.data(), 1, bytes.size(), file) == bytes.size();
    std::fclose(file);
    if (!complete) return std::nullopt;
    return bytes;
}

std::string real_path(const std::string& path) {
    char resolved[PATH_MAX];
    return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

std::string with_extension(const std::string& path, const char* extension) {
    const size_t last = path.find_last_of("./");
    const bool has_extension = last != std::string::npos && path[last] == '.';
    return (has_extension ? path.substr(0, last) : path) + extension;
}

}  // namespace sim
