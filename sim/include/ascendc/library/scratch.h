// The scratch memory of a high-level call, and the two overloads that give it.
#pragma once

#include "../pipe.h"
#include "grid.h"
#include "shared_names.h"

// Expands `FORMS(scratch, parameter...)` once with a scratch parameter, which ends in a comma, and once
// without.
#define MSDUMP_WITH_AND_WITHOUT_SCRATCH(FORMS)                             \
    FORMS(scratch, [[maybe_unused]] const LocalTensor<uint8_t>& scratch, ) \
    FORMS(msdump_sim::library::rest_of_ub(), )

namespace msdump_sim::library {

using Bytes = AscendC::LocalTensor<uint8_t>;

MSDUMP_CALL Bytes rest_of_ub() {
    Bytes rest;
    AscendC::PopStackBuffer<uint8_t, AscendC::TPosition::LCM>(rest);
    return rest;
}

// For a call that needs no scratch here, but always writes the start of it on a device. This fills that start
// with NaN, so that data which the kernel keeps there is lost here too and the checks see the write.
[[gnu::noinline]] MSDUMP_CALL void spoil(const char* name, const Bytes& scratch, const Address& result,
                                         uint32_t result_bytes) {
    const uint32_t bytes = least(least(scratch.GetSize(), result_bytes), kDataBlockBytes);
    const uint64_t start = address_of(scratch).at;
    // Some kernels lend the result as scratch, which the device writes last.
    if (bytes == 0 || (start < result.at + result_bytes && result.at < start + bytes)) return;
    const Call call(name);
    call.move({1, bytes}, call.matrix(scratch), Grid(value_operand(uint8_t{0xff})));
}

// Cuts a call's rows into batches, and lends out floats for each row of a batch. It uses less than the
// vendor's least size, because a kernel may keep data further on in the same buffer.
class Batches {
public:
    [[gnu::noinline]] MSDUMP_CALL Batches(const Call& call, const Bytes& scratch, uint32_t rows,
                                          uint32_t floats_per_row)
        : rows_(rows) {
        const uint32_t needed = floats_per_row * sizeof(float), size = scratch.GetSize();
        if (size < needed && rows != 0) {
            fault(call.name,
                  "the call needs %" PRIu32 " bytes of scratch and has %" PRIu32
                  ": give it a larger temporary tensor. If the call takes no such tensor, leave that much of "
                  "UB unreserved",
                  needed, size);
        }
        step_ = least(size, kUsualScratchBytes) / needed;
        if (step_ == 0) step_ = 1;
        free_ = call.matrix(scratch);
        free_.operand.type = Type::kFloat;
    }

    MSDUMP_CALL Grid lend_rows(uint32_t columns) {
        const Grid lent = free_.strided(columns, 1);
        free_ = lent.from(step_);
        return lent;
    }

    MSDUMP_CALL Grid lend_number() { return lend_rows(1).first_column(); }

    // Goes to the first batch, and then to each later one.
    MSDUMP_CALL bool next() {
        first += count;
        count = least(step_, rows_ - first);
        return count != 0;
    }

    uint32_t first = 0;
    uint32_t count = 0;

private:
    uint32_t rows_;
    uint32_t step_;
    Grid free_;
};

}  // namespace msdump_sim::library
