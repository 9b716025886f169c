#pragma once

#include <optional>
#include <string>

namespace sim {

// Nothing unless the path names a regular file that can be read.
std::optional<std::string> read_file(const std::string& path);
// With links resolved; unchanged if it names nothing.
std::string real_path(const std::string& path);
std::string with_extension(const std::string& path, const char* extension);

}  // namespace sim
