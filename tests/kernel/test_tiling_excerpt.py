from msdump._tiling.header import read_layout

HEADER = """
#include "somewhere/in_cann.h"
namespace optiling {
constexpr uint32_t CORES = 2;
constexpr uint32_t SLOTS = CORES * 2;
constexpr int32_t UNUSED = FROM_CANN;
// BEGIN_TILING_DATA_DEF(Old)
BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(uint8_t, mode);
TILING_DATA_FIELD_DEF_ARR(int32_t, SLOTS, rows);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)
class Tiler : public Ops::Base::Tiler {};
}
"""


def test_macro_struct_is_read_from_a_header_whose_host_code_needs_cann(work):
    layout = read_layout(work.write("scale_tiling.h", HEADER), "Scale")
    assert (layout.size, [(each.name, each.offset, each.shape) for each in layout.members]) == (
        24,
        [("mode", 0, ()), ("rows", 4, (4,))],
    )
