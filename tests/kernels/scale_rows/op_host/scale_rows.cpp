// The host's side of ScaleRows, and of Echo, which prints what its tiling function is told.
#include "../op_kernel/scale_rows_key.h"
#include "base/err_msg.h"
#include "graph/operator_reg.h"
#include "graph/utils/type_utils.h"
#include "register/op_def_registry.h"
#include "scale_rows_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace ge {
REG_OP(ScaleRows).INPUT(x, TensorType({DT_FLOAT})).ATTR(factor, Float, 1).OP_END_FACTORY_REG(ScaleRows)
}

namespace optiling {

struct Cores {
    uint32_t count;
};

static ge::graphStatus parse(gert::TilingParseContext* context) {
    context->GetCompiledInfo<Cores>()->count =
        platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus tile(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (CheckLogLevel(0, DLOG_DEBUG) == 1)
        DlogRecord(0, DLOG_DEBUG, "x has %ld elements", shape.GetShapeSize());
    uint32_t sizes[] = {uint32_t(shape[0]), uint32_t(shape[1])};
    const uint32_t cores = context->GetCompileInfo<Cores>()->count, rows = (sizes[0] + cores - 1) / cores;

    ScaleRowsTiling data;
    data.SetDataPtr(context->GetRawTilingData()->GetData());
    data.set_factor(*context->GetAttrs()->GetFloat(0));
    data.split.set_rowsPerBlock(rows);
    data.split.set_sizes(sizes);
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());

    context->SetBlockDim((sizes[0] + rows - 1) / rows);
    context->SetTilingKey(
        GET_TPL_TILING_KEY(context->GetOptionalInputShape(1) != nullptr, sizes[1] > 64 ? 256 : 64));
    context->GetWorkspaceSizes(1)[0] =
        platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize();
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(ScaleRows).Tiling(tile).TilingParse<Cores>(parse);

static ge::graphStatus echo(gert::TilingContext* context) {
    const gert::RuntimeAttrs& attributes = *context->GetAttrs();
    std::cout << "tensors " << context->GetComputeNodeInputNum() << ' '
              << context->GetIrInputInstanceInfo(1)->GetInstanceNum() << ' '
              << (context->GetOptionalInputDesc(0) == nullptr) << ' '
              << (context->GetDynamicInputShape(1, 2) == nullptr) << "\nsecond "
              << ge::TypeUtils::DataTypeToSerialString(context->GetDynamicInputDesc(1, 1)->GetDataType())
              << ' ' << ge::TypeUtils::FormatToSerialString(context->GetInputDesc(1)->GetStorageFormat())
              << ' ' << context->GetInputShape(1)->GetOriginShape().GetShapeSize() << ' '
              << context->GetInputShape(1)->GetStorageShape().GetShapeSize() << "\nvalues "
              << context->GetRequiredInputTensor(2)->GetData<uint16_t>()[1] << ' '
              << (context->GetInputTensor(0)->GetData<float>() == nullptr) << "\nattributes "
              << *attributes.GetBool(0) << ' ' << *attributes.GetAttrPointer<int32_t>(1) << ' '
              << attributes.GetStr(2) << ' '
              << attributes.GetListInt(3)->GetData()[attributes.GetListInt(3)->GetSize() - 1] << ' '
              << attributes.GetListListInt(4)->Get(1)->GetSize() << ' ' << (attributes.GetInt(5) == nullptr)
              << '\n';

    // A struct at the address of one that had a buffer must save itself in the usual way.
    alignas(RowSplit) uint8_t place[sizeof(RowSplit)], stale[sizeof(RowSplit)] = {};
    new (place) RowSplit(stale);
    auto* data = new (place) RowSplit;
    data->set_rowsPerBlock(7);
    data->SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    std::cout << "saved " << *context->GetTilingData<uint16_t>() << ' ' << int(stale[0]) << "\nunlisted "
              << (GET_TPL_TILING_KEY(true, 10) == INVALID_TILING_KEY) << '\n';
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus infer_shape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetDynamicInputShape(1, 1);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus infer_type(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetRequiredInputDataType(2));
}

}  // namespace optiling

namespace ops {

class Echo : public OpDef {
public:
    explicit Echo(const char* name) : OpDef(name) {
        Input("absent").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND}).AutoContiguous();
        Input("list").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("values").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).ValueDepend(REQUIRED);
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16});
        Attr("flag").AttrType(OPTIONAL).Bool(true);
        SetInferShape(optiling::infer_shape).SetInferDataType(optiling::infer_type);
        AICore().SetTiling(optiling::echo).AddConfig("ascend910b");
    }
};

OP_ADD(Echo);

}  // namespace ops
