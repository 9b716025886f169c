// Stands for a kernel that the device compiler built with -g. A test marks the linked file as device code.
#include <cstdint>

struct Shape {
    int16_t rows;
    int64_t columns;
};

#pragma pack(push, 1)
struct Packed {
    uint8_t mode;
    uint64_t count;
};
#pragma pack(pop)

template <int kWidth>
void pad(const float* x, uint8_t* y, char* text, void* any, int8_t fill, Shape shape, int32_t extra,
         Packed packed, const Shape* other) {}

template void pad<3>(const float*, uint8_t*, char*, void*, int8_t, Shape, int32_t, Packed, const Shape*);
