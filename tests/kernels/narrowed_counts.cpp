// Each form cuts a count of 300 to 8 bits, or one of 65580 to 16, which leaves 44 either way.
#include "kernel_operator.h"
using namespace AscendC;

using Repeats = uint8_t;
enum class Rows : uint16_t { kFew = 2 };

struct Packed {
    uint8_t repeats : 6;
    uint16_t rows;
} __attribute__((packed));

struct Elsewhere {
    const float* repeats;
    half rows;
    LocalTensor<float> blockLen;
};

constexpr uint8_t RepeatsFor(int count) {
    uint8_t repeats = count / 64;
    return repeats;
}

template <typename Element>
class Filler {
public:
    Filler(int32_t many) : built_(many) {}  // initialiser
    void Init(int32_t many);
    void FillBuilt(const LocalTensor<Element>& tile) { Duplicate<Element>(tile, 1, 64, built_, 1, 8); }
    void Fill(const LocalTensor<Element>& tile) {
        AscendC::Duplicate(tile, Element(1), 64, this->set_, 1, 8);
    }

private:
    uint8_t built_, set_ = 0;
};

template <typename Element>
void Filler<Element>::Init(int32_t many) {
    this->set_ = many;  // member
}

void Fill(const LocalTensor<float>& tile, uint8_t times) { Duplicate(tile, 1.0f, 64, times, 1, 8); }

uint8_t Shorten(int32_t many) {
    return many;  // result
}

void Describe(DataCopyParams& rows, int32_t length) {
    rows.blockLen = length;  // reference
}

void Cut(int form, const LocalTensor<float>& tile, int32_t many, int32_t huge) {
    const LocalTensor<float> other = tile[4096];
    if (form == 0) Duplicate(tile, 1.0f, 64, static_cast<uint8_t>(many), 1, 8);    // static_cast
    if (form == 1) Duplicate(tile, 1.0f, 64, (uint8_t)(many * 64 / 64), 1, 8);     // parentheses
    if (form == 2) Duplicate(tile, 1.0f, 64, many < 9 ? 9 : uint8_t(many), 1, 8);  // functional
    const Repeats repeats = many;                                                  // variable
    if (form == 3) Duplicate(tile, 1.0f, 64, repeats, 1, 8);
    uint8_t braced{many};  // braces
    if (form == 4) Duplicate(tile, 1.0f, 64, braced, 1, 8);
    DataCopyParams rows, described;
    rows.blockLen = huge;  // field
    if (form == 5) DataCopy(other, tile, rows);
    if (form == 6) DataCopy(other, tile, {1, static_cast<uint16_t>(huge), 0, 0});  // list
    Describe(described, huge);
    if (form == 7) DataCopy(other, tile, described);
    Filler<float> filler(many);
    filler.Init(many);
    if (form == 8) filler.FillBuilt(tile);
    if (form == 9) filler.Fill(tile);
    if (form == 10) Fill(tile, many);  // argument
    if (form == 11) Duplicate(tile, 1.0f, 64, Shorten(many), 1, 8);
}

// Whatever these cut is meant, or is not what the call gets, although the call gets 44 too.
void Spare(const LocalTensor<float>& tile, int32_t many, int32_t huge) {
    const uint8_t hash = many * 257;
    Duplicate(tile.ReinterpretCast<uint16_t>(), static_cast<uint16_t>(huge), 44 + hash - hash);
    const uint32_t word = huge;
    DataCopy(tile[4096], tile, {static_cast<uint16_t>(word >> 16), static_cast<uint16_t>(word), 0, 0});
    for (const int32_t each : {many, 44}) {
        const uint8_t repeats = each;
        if (each <= 255) Duplicate(tile, 1.0f, 64, repeats, 1, 8);
        if (each > 255) Duplicate(tile, 1.0f, 64, 44, 1, 8);
    }
    uint8_t clamped = static_cast<uint8_t>(many - 36);
    if (many > 255) clamped = 2;
    Duplicate(tile, 1.0f, 64, clamped, 1, 8);
}

// These must compile with the marks in them.
template <typename... Sizes>
void Awkward(const LocalTensor<float>& tile, Sizes... sizes) {
    constexpr uint8_t kRepeats = RepeatsFor(128);
    static_assert(kRepeats == 2);
    Duplicate(tile, 1.0f, 64, kRepeats, 1, 8);
    Packed packed{1, 2};
    packed.repeats = packed.rows;
    packed.rows = static_cast<uint16_t>(Rows::kFew);
    Elsewhere elsewhere;
    elsewhere.repeats = nullptr;
    elsewhere.rows = half(2);
    elsewhere.blockLen = tile[8];
    uint8_t some[2] = {1, 2}, fraction = 2.5f;
    some[0] = static_cast<uint8_t>(elsewhere.rows);
    Duplicate(tile, 1.0f, 64, packed.repeats, (uint16_t)packed.rows, fraction);
    [&](uint8_t stride) { Duplicate(tile, 1.0f, 64, some[0], stride, std::is_same<int, int>::value); }(1);
    DataCopy(tile[4096], tile, DataCopyParams{static_cast<uint16_t>(sizes)...});
    Duplicate(elsewhere.blockLen, 1.0f, 64, 1, 1, 8);
}

extern "C" __global__ __aicore__ void narrowed_counts(GM_ADDR y, int64_t form) {
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 8192);
    const int32_t many = 299 + GetBlockNum(), huge = 65579 + GetBlockNum();
    Duplicate(tile, 0.0f, 8192);
    Cut(form, tile, many, huge);
    Spare(tile, many, huge);
    Awkward(tile, 1, 1, 0, 0);
}
