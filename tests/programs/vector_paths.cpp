// Runs each call that has a vector routine with and without it, on the same awkward values. For each it
// prints the name, how many bytes differ, and how many repeats the routine took.
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "device/vector_routines.h"
#include "engine/core.h"
#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr uint32_t kCount = 4096 + 37;
constexpr uint32_t kBufferBytes = 20 * 1024;
constexpr uint32_t kRounds = 48;

uint8_t memory[sim::kChip.unified_bytes];
MsdumpKernelLaunch launch{sizeof launch, 1};
sim::Core core;

// Only the engine's element-wise instructions are linked in, which keeps the build short.
uint64_t issue(const msdump_sim::Instruction* instruction) {
    sim::Step step{*instruction, &sim::kElementwise};
    step.family->decode(core, step);
    return step.family->execute(core, step);
}

void* load(const char*, msdump_sim::Access, const msdump_sim::Operand* element, uint64_t bytes, void* value) {
    return std::memcpy(value, memory + element->address.at, bytes);
}

uint64_t place_buffer(const char*, msdump_sim::Control, const uint64_t* arguments) { return arguments[0]; }

MsdumpVectorRoutine chosen_routine;
uint64_t vector_repeats;

uint64_t counted(void* result, const void* left, const void* right, float scalar, uint64_t repeats) {
    const uint64_t done = chosen_routine(result, left, right, scalar, repeats);
    vector_repeats += done;
    return done;
}

MsdumpVectorRoutine counting_routine(int operation, uint32_t source_bytes) {
    chosen_routine = sim::vector_routine(operation, source_bytes);
    return chosen_routine != nullptr ? counted : nullptr;
}

uint32_t scrambled(uint64_t number) {
    number *= 0x9e3779b97f4a7c15;
    return (number ^ number >> 29U) * 0xbf58476d1ce4e5b9 >> 32U;
}

// The first rounds count through the halves, or through floats at and around the ties between them. Then come
// random bits, with NaNs that are rare, and at last a few special values, which so meet each other.
uint32_t bits_for(bool is_half, uint32_t round, uint32_t index, uint32_t operand) {
    constexpr uint32_t kHalves[] = {0, 1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00, 0x7c01, 0x7e55};
    constexpr uint32_t kFloats[] = {0,          1,          0x33000000, 0x477fefff, 0x477ff000,
                                    0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc05555};
    const uint32_t place = round * kCount + index;
    const uint32_t random = scrambled(2 * place + operand + 1);
    const uint32_t sign = is_half ? 0x8000 : 0x80000000;
    if (round >= 40)
        return (is_half ? kHalves : kFloats)[random % (round % 3 + 7 - round % 2)] | (random & sign);
    if (round < 16 && operand == 0)
        return is_half ? place : (0x33000 + place / 4) * 0x1000 + place % 3 - 1 + round * 0x1000000;
    const uint32_t exponent = is_half ? 0x7c00 : 0x7f800000;
    const uint32_t bits = round % 2 == 0 ? random : random & ~sign;
    return (bits & exponent) == exponent && index % 16 != 0 ? bits ^ sign >> 1U : bits;
}

template <typename Result, typename Source>
using Call = void (*)(const LocalTensor<Result>&, const LocalTensor<Source>&, const LocalTensor<Source>&);

template <typename Result, typename Source>
void compare(const char* name, Call<Result, Source> call) {
    static uint8_t outcomes[2][3 * kBufferBytes];
    const MsdumpAccelerator accelerator{sizeof accelerator, counting_routine};
    uint64_t differing = 0;
    vector_repeats = 0;
    for (uint32_t round = 0; round < kRounds; ++round) {
        // In turn: apart, in place, and a little ahead of the first source.
        constexpr uint32_t kStarts[] = {2 * kBufferBytes, 2 * kBufferBytes, 0, 96};
        const bool may_overlap = round >= 16;
        const LocalTensor<Result> dst(TPosition::VECOUT, kStarts[may_overlap ? round % 4 : 0], kCount);
        const LocalTensor<Source> left(TPosition::VECIN, 0, kCount);
        const LocalTensor<Source> right(TPosition::VECIN, kBufferBytes, kCount);
        for (const int path : {0, 1}) {
            std::memset(memory, 0x5a, sizeof outcomes[path]);
            for (uint32_t index = 0; index < kCount; ++index) {
                for (const uint32_t operand : {0, 1}) {
                    const uint32_t bits = bits_for(sizeof(Source) == 2, round, index, operand);
                    std::memcpy(memory + operand * kBufferBytes + index * sizeof(Source), &bits,
                                sizeof(Source));
                }
            }
            launch.accelerator = path == 0 ? nullptr : &accelerator;
            call(dst, left, right);
            std::memcpy(outcomes[path], memory, sizeof outcomes[path]);
        }
        for (size_t at = 0; at < sizeof outcomes[0]; ++at) differing += outcomes[0][at] != outcomes[1][at];
    }
    std::printf("%s/%zu %" PRIu64 " %" PRIu64 "\n", name, sizeof(Source), differing, vector_repeats);
}

#define COMPARE(Result, Name, ...) \
    compare<Result, Source>(       \
        #Name, [](const auto& dst, const auto& a, const auto& b) { Name(dst, __VA_ARGS__, kCount); })

template <typename Source, typename Other>
void compare_all() {
    COMPARE(Source, Add, a, b);
    COMPARE(Source, Sub, a, b);
    COMPARE(Source, Mul, a, b);
    COMPARE(Source, Div, a, b);
    COMPARE(Source, Max, a, b);
    COMPARE(Source, Min, a, b);
    COMPARE(Source, Adds, a, b.GetValue(1));
    COMPARE(Source, Muls, a, b.GetValue(1));
    COMPARE(Source, Maxs, a, b.GetValue(1));
    COMPARE(Source, Mins, a, b.GetValue(1));
    COMPARE(Source, Abs, a);
    COMPARE(Source, Relu, a);
    COMPARE(Source, Sqrt, a);
    COMPARE(Source, Reciprocal, a);
    COMPARE(Other, Cast, a, RoundMode::CAST_NONE);
}

}  // namespace

int main() {
    launch.fail = [](const char* message) {
        std::puts(message);
        std::exit(1);
    };
    core.launch = &launch;
    core.local_memory = memory;
    const MsdumpEngine engine{sizeof engine, nullptr, nullptr, issue, load, nullptr, place_buffer};
    msdump_sim::engine = &engine;
    compare_all<half, float>();
    compare_all<float, half>();
}
