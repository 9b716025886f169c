// Names from CANN's host side that tiling headers mention beside their structs. Only declarations compile
// against these: a function body that uses them does not.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace ge {
using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;

enum DataType {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_DOUBLE = 11,
    DT_BOOL = 12,
    DT_BF16 = 27,
    DT_UNDEFINED = 28,
    DT_INT4 = 29,
};
enum Format { FORMAT_ND = 2, FORMAT_FRACTAL_NZ = 29 };
}  // namespace ge

namespace gert {
class CompileTimeTensorDesc;
class StorageShape;
class Tensor;
class TilingContext;
class TilingParseContext;
struct Shape {
    Shape() = default;
    Shape(std::initializer_list<int64_t> /*dimensions*/) {}
};
}  // namespace gert

enum class NpuArch : uint32_t { DAV_2201 = 2201, DAV_3510 = 3510 };

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {
class PlatformAscendC;
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P };
}  // namespace platform_ascendc
