// The definition and the tiling function of RowScale.
#include <algorithm>
#include <cstdio>

#include "register/op_def_registry.h"
#include "row_scale_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint32_t kTile = 400;

static ge::graphStatus tile(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() != 2 || shape.GetShapeSize() == 0) {
        std::fprintf(stderr, "x must be a matrix that is not empty\n");
        return ge::GRAPH_FAILED;
    }
    RowScaleTiling data;
    data.set_rows(shape[0]);
    data.set_columns(shape[1]);
    data.set_tile(kTile);
    data.set_factor(*context->GetAttrs()->GetFloat(0));
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());

    const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    context->SetBlockDim(std::min<uint32_t>(cores, shape[0]));
    context->SetTilingKey(context->GetOptionalInputShape(1) != nullptr ? 1 : 0);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class RowScale : public OpDef {
public:
    explicit RowScale(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        Attr("factor").AttrType(OPTIONAL).Float(0.5F);
        AICore().SetTiling(optiling::tile).AddConfig("ascend910b");
    }
};

OP_ADD(RowScale);

}  // namespace ops
