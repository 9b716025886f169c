#include "compare.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace {

struct Number {
    double real;
    double imaginary = 0;
};

template <typename T>
T load(const char* bytes, size_t size = sizeof(T)) {
    T value{};
    std::memcpy(&value, bytes, size);
    return value;
}

// A format without infinities spends only its largest pattern on NaN.
double narrow_float(uint32_t bits, int exponent_bits, int fraction_bits, bool has_infinity = true) {
    const uint32_t top_exponent = (1U << exponent_bits) - 1;
    const uint32_t top_fraction = (1U << fraction_bits) - 1;
    const uint32_t exponent = bits >> fraction_bits & top_exponent;
    const uint32_t fraction = bits & top_fraction;
    const double sign = bits >> (exponent_bits + fraction_bits) ? -1 : 1;
    if (exponent == top_exponent && (has_infinity || fraction == top_fraction)) {
        return fraction ? NAN : sign * INFINITY;
    }
    const int power = static_cast<int>(std::max(exponent, 1U) - top_exponent / 2) - fraction_bits;
    return sign * std::ldexp(exponent ? fraction + top_fraction + 1 : fraction, power);
}

bool is_integer(const Output& output) {
    return output.element == Element::kSigned || output.element == Element::kUnsigned;
}

Number number_at(const char* bytes, Element element) {
    switch (element) {
        case Element::kFloat8E4M3:
            return {narrow_float(load<uint8_t>(bytes), 4, 3, false)};
        case Element::kFloat8E5M2:
            return {narrow_float(load<uint8_t>(bytes), 5, 2)};
        case Element::kFloat16:
            return {narrow_float(load<uint16_t>(bytes), 5, 10)};
        case Element::kBfloat16:
            return {narrow_float(load<uint16_t>(bytes), 8, 7)};
        case Element::kFloat32:
            return {load<float>(bytes)};
        case Element::kFloat64:
            return {load<double>(bytes)};
        case Element::kComplex64:
            return {load<float>(bytes), load<float>(bytes + sizeof(float))};
        case Element::kComplex128:
            return {load<double>(bytes), load<double>(bytes + sizeof(double))};
        default:
            return {*bytes ? 1.0 : 0.0};
    }
}

bool is_nan(Number number) { return std::isnan(number.real) || std::isnan(number.imaginary); }

// For elements whose bits differ.
bool is_close(const char* expected_bytes, const char* actual_bytes, const Output& output) {
    if (is_integer(output)) return false;
    const Number expected = number_at(expected_bytes, output.element);
    const Number actual = number_at(actual_bytes, output.element);
    if (is_nan(expected) || is_nan(actual)) return is_nan(expected) && is_nan(actual);
    if (expected.real == actual.real && expected.imaginary == actual.imaginary) return true;
    const double magnitude = std::hypot(expected.real, expected.imaginary);
    const double error = std::hypot(actual.real - expected.real, actual.imaginary - expected.imaginary);
    return std::isfinite(magnitude) &&
           error <= output.absolute_tolerance + output.relative_tolerance * magnitude;
}

std::string text_of(const char* bytes, const Output& output) {
    if (is_integer(output)) {
        const auto bits = load<uint64_t>(bytes, output.element_size);
        const uint32_t unused = 64 - 8 * output.element_size;
        if (output.element == Element::kUnsigned) return std::to_string(bits);
        return std::to_string(static_cast<int64_t>(bits << unused) >> unused);
    }
    const Number number = number_at(bytes, output.element);
    char text[64];
    std::snprintf(text, sizeof text, number.imaginary != 0 ? "%.9g%+.9gi" : "%.9g", number.real,
                  number.imaginary);
    return text;
}

}  // namespace

Comparison compare(const Output& output, const Region& region, const Device& device, const DataFolder& data,
                   bool was_spoiled) {
    const uint64_t item = output.element_size;
    Comparison result;
    result.total = output.size / item;
    for (uint64_t done = 0; done < result.total * item; done += kChunkBytes) {
        const uint64_t size = std::min(kChunkBytes, result.total * item - done);
        const std::string expected = data.read(output.expected_file, done, size);
        std::string actual = device.read(output.region, output.offset + done, size);
        device.restore_addresses(actual, expected);
        std::string initial = data.read(region.file, output.offset + done, size);
        if (was_spoiled) {
            for (char& byte : initial) byte ^= '\xFF';
        }
        if (actual == expected && actual == initial) continue;
        for (uint64_t at = 0; at < size; at += item) {
            const char* wanted = expected.data() + at;
            const char* got = actual.data() + at;
            const bool is_written = std::memcmp(initial.data() + at, got, item) != 0;
            result.written += is_written;
            if (std::memcmp(wanted, got, item) == 0) continue;
            result.unequal++;
            if (is_close(wanted, got, output)) continue;
            result.written_wrongly += is_written;
            if (result.beyond_tolerance++ == 0) {
                result.first = "element " + std::to_string((done + at) / item) + " is " +
                               text_of(got, output) + ", expected " + text_of(wanted, output);
            }
        }
    }
    return result;
}
