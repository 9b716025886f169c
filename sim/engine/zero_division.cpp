#include "engine/zero_division.h"

#include "engine/memory.h"
#include "engine/scheduler.h"

namespace sim {

#if defined(__x86_64__)

namespace {

// From the ModRM byte on.
size_t operand_length(const uint8_t* operand) {
    const unsigned mode = operand[0] >> 6U;
    if (mode == 3) return 1;
    const size_t last = (operand[0] & 7U) == 4 ? 1 : 0;
    const bool has_no_base = mode == 0 && (operand[last] & 7U) == 5;
    return last + 1 + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

}  // namespace

bool step_over_zero_division(void* signal_context) {
    greg_t* const registers = static_cast<ucontext_t*>(signal_context)->uc_mcontext.gregs;
    if (running_core == nullptr || kernel_segment_at(*running_core, registers[REG_RIP]).size == 0)
        return false;
    const auto* code = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
    unsigned bits = 32;
    // The prefixes for 16 bits, for a thread's own variables, and for 64 bits.
    for (; *code == 0x66 || *code == 0x64 || (*code & 0xf0U) == 0x40; ++code)
        bits = *code == 0x66 ? 16 : (*code & 0xf8U) == 0x48 ? 64 : bits;
    if ((code[0] & 0xfeU) != 0xf6 || (code[1] & 0x30U) != 0x30) return false;
    if (code[0] == 0xf6) bits = 8;

    const uint64_t dividend = registers[REG_RAX] & low_bits(bits);
    // The most negative number also traps with the divisor -1, which stays a crash.
    const bool is_signed = (code[1] & 0x08U) != 0;
    if (is_signed && dividend == 1ULL << (bits - 1)) return false;
    if (bits != 8) registers[REG_RDX] = static_cast<greg_t>(dividend);
    registers[REG_RAX] = static_cast<greg_t>(bits == 8 ? dividend << 8U : 0);
    registers[REG_RIP] = reinterpret_cast<greg_t>(code + 1 + operand_length(code + 1));
    return true;
}

#else

bool step_over_zero_division(void* /*signal_context*/) { return false; }

#endif

}  // namespace sim
