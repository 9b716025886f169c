#include "runtime/core/json.h"

#include <clocale>
#include <cstdlib>

#include "runtime/core/once.h"

namespace sim {
namespace {

class JsonParser {
public:
    explicit JsonParser(std::string_view source) : rest_(source) {}

    bool document(Json& out) {
        take("\xEF\xBB\xBF");
        if (!value(out, 0)) return false;
        skip_space();
        return rest_.empty();
    }

private:
    static constexpr int kMaxDepth = 200;

    bool value(Json& out, int depth) {
        if (depth > kMaxDepth) return false;
        if (take("{")) return object(out, depth);
        if (take("[")) return array(depth);
        if (take("\"")) return string(out.text.emplace());
        return take("true") || take("false") || take("null") || number(out);
    }

    bool object(Json& out, int depth) {
        if (take("}")) return true;
        do {
            Json& member = out.members.emplace_back();
            if (!take("\"") || !string(member.key) || !take(":") || !value(member, depth + 1)) return false;
        } while (take(","));
        return take("}");
    }

    bool array(int depth) {
        if (take("]")) return true;
        do {
            Json item;
            if (!value(item, depth + 1)) return false;
        } while (take(","));
        return take("]");
    }

    bool string(std::string& out) {
        while (!rest_.empty()) {
            const char next = take_char();
            if (next == '"') return true;
            if (static_cast<unsigned char>(next) < ' ') return false;
            if (next != '\\') {
                out += next;
            } else if (rest_.empty() || !escape(out)) {
                return false;
            }
        }
        return false;
    }

    bool escape(std::string& out) {
        const char letter = take_char();
        if (const size_t index = std::string_view("\"\\/bfnrt").find(letter);
            index != std::string_view::npos) {
            out += "\"\\/\b\f\n\r\t"[index];
            return true;
        }
        const std::string digits(rest_.substr(0, 4));
        if (letter != 'u' || digits.size() != 4 ||
            digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
            return false;
        rest_.remove_prefix(4);
        // The values that the runtime looks at are symbol names and keywords, all ASCII.
        const long code = std::strtol(digits.c_str(), nullptr, 16);
        out += code < 0x80 ? static_cast<char>(code) : '?';
        return true;
    }

    bool number(Json& out) {
        // The program's locale may have another decimal point.
        const auto plain = made_once([] { return newlocale(LC_NUMERIC_MASK, "C", nullptr); });
        const std::string digits(rest_.substr(0, rest_.find_first_not_of("+-.0123456789eE")));
        rest_.remove_prefix(digits.size());
        char* end = nullptr;
        out.number = strtod_l(digits.c_str(), &end, plain);
        return !digits.empty() && *end == '\0';
    }

    void skip_space() { rest_.remove_prefix(rest_.substr(0, rest_.find_first_not_of(" \t\r\n")).size()); }

    bool take(std::string_view token) {
        skip_space();
        if (rest_.substr(0, token.size()) != token) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    char take_char() {
        const char next = rest_.front();
        rest_.remove_prefix(1);
        return next;
    }

    std::string_view rest_;
};

}  // namespace

const Json* Json::find(std::string_view name) const {
    for (auto member = members.rbegin(); member != members.rend(); ++member) {
        if (member->key == name) return &*member;
    }
    return nullptr;
}

std::string Json::text_of(std::string_view name) const {
    const Json* member = find(name);
    return member != nullptr ? member->text.value_or("") : "";
}

std::optional<Json> parse_json(std::string_view source) {
    Json document;
    if (!JsonParser(source).document(document)) return std::nullopt;
    return document;
}

}  // namespace sim
