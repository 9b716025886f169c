// The attribute `mood` makes the tiling function misbehave for more than four elements.
#include <unistd.h>

#include <csignal>

#include "../op_kernel/sum_lists_data.h"
#include "register/op_def_registry.h"
#include "shared/counting.h"

static ge::graphStatus tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs& attributes = *context->GetAttrs();
    const uint32_t count = context->GetDynamicInputShape(0, 0)->GetStorageShape().GetShapeSize();
    const std::string mood = count > 4 ? attributes.GetStr(0) : "";
    if (mood == "refuse") return ge::GRAPH_FAILED;
    if (mood == "crash") std::raise(SIGFPE);
    if (mood == "exit") _exit(0);
    if (mood == "missing") shared::for_another_chip(count);
    while (mood == "hang") pause();

    auto* data = context->GetTilingData<SumListsData>();
    *data = {count, static_cast<int32_t>(shared::doubled(*attributes.GetInt(1))), mood == "workspace"};
    for (size_t index = 0; index < attributes.GetListInt(2)->GetSize(); ++index)
        data->extra += attributes.GetListInt(2)->GetData()[index];
    context->SetTilingKey(mood == "key" ? 5 : 0);
    context->SetBlockDim(mood == "idle" ? 0 : 1);
    context->GetWorkspaceSizes(1)[0] = (16 << 20) + 64;
    return ge::GRAPH_SUCCESS;
}

struct SumLists : ops::OpDef {
    explicit SumLists(const char* name) : OpDef(name) {
        ops::OpAICoreConfig chip;
        chip.Input("parts").ParamType(ops::DYNAMIC).DataType({ge::DT_INT32});
        chip.Input("total").DataType({ge::DT_INT32});
        chip.Output("total").DataType({ge::DT_INT32});
        chip.Output("calls").DataType({ge::DT_INT32}).InitValue(7);
        Attr("mood").AttrType(ops::OPTIONAL).String("calm");
        Attr("half_extra").Int();
        Attr("extras").AttrType(ops::OPTIONAL).ListInt({100});
        AICore().SetTiling(tile).AddConfig("ascend910b", chip);
    }
};

OP_ADD(SumLists);
