#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sim {

// As much of a JSON document as sidecars and configuration files call for: arrays are checked, not kept.
struct Json {
    std::string key;  // of this value in the object that holds it
    std::optional<std::string> text;
    std::optional<double> number;
    std::vector<Json> members;

    // Null if this is not an object or has no such member.
    const Json* find(std::string_view name) const;
    // Empty unless the member is a string.
    std::string text_of(std::string_view name) const;
};

std::optional<Json> parse_json(std::string_view source);

}  // namespace sim
