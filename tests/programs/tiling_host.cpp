// Calls the tiling functions of tests/kernels/scale_rows, which are linked in or else loaded from
// $TILING_LIBRARY.
#include <iostream>

#include "acl/acl.h"
#include "register/op_def.h"
#include "tiling/context/context_builder.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

using context_ascendc::ContextBuilder;
constexpr ge::Format kPlain = ge::FORMAT_ND;

auto data = gert::TilingData::CreateCap(64);
auto workspaces = gert::ContinuousVector::Create<size_t>(1);

std::shared_ptr<context_ascendc::KernelRunContextHolder> tiled(ContextBuilder& builder, const char* type) {
    const auto holder = builder.SetOpNameType("node", type)
                            .TilingData(data.get())
                            .Workspace(reinterpret_cast<gert::ContinuousVector*>(workspaces.get()))
                            .BuildTilingContext();
    const context_ascendc::OpTilingRegistry registry;
    const char* library = std::getenv("TILING_LIBRARY");
    if (!holder || (library != nullptr && !registry.LoadTilingLibrary(library))) std::exit(3);
    const context_ascendc::TilingFunc function = registry.GetTilingFunc(type);
    if (function == nullptr || function(holder->GetContext<gert::TilingContext>()) != ge::GRAPH_SUCCESS)
        std::exit(3);
    return holder;
}

void* counting_from(float first, size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = first++;
    void* device = nullptr;
    aclrtMalloc(&device, 4 * count, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, 4 * count, values.data(), 4 * count, ACL_MEMCPY_HOST_TO_DEVICE);
    return device;
}

int launch(const char* object, int64_t rows, int64_t columns, bool has_bias) {
    const gert::StorageShape matrix{{rows, columns}, {rows, columns}};
    ContextBuilder builder;
    builder.NodeIoNum(2, 1).IrInstanceNum({1, has_bias}).AddInputTd(0, ge::DT_FLOAT, kPlain, kPlain, matrix);
    if (has_bias) builder.AddInputTd(1, ge::DT_FLOAT, kPlain, kPlain, {{rows}, {rows}});
    const auto holder = tiled(
        builder.AddOutputTd(0, ge::DT_FLOAT, kPlain, kPlain, matrix).AddAttr("factor", 0.5F), "ScaleRows");
    auto& context = *holder->GetContext<gert::TilingContext>();

    aclrtStream stream = nullptr;
    aclrtCreateStream(&stream);
    struct {
        void* pointers[5];
        uint8_t tiling[64];
    } block{{counting_from(0, rows * columns), has_bias ? counting_from(100, rows) : nullptr,
             counting_from(-9, rows * columns)},
            {}};
    aclrtMalloc(&block.pointers[3], context.GetWorkspaceSizes(1)[0], ACL_MEM_MALLOC_HUGE_FIRST);
    const size_t bytes = context.GetRawTilingData()->GetDataSize();
    std::memcpy(block.tiling, context.GetRawTilingData()->GetData(), bytes);
    aclrtPlaceHolderInfo tiling{4 * sizeof(void*), sizeof block.pointers};
    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle function = nullptr;
    return aclrtBinaryLoadFromFile(object, nullptr, &binary) ||
           aclrtBinaryGetFunctionByEntry(binary, context.GetTilingKey(), &function) ||
           aclrtLaunchKernelWithHostArgs(function, context.GetBlockDim(), stream, nullptr, &block,
                                         sizeof block.pointers + bytes, &tiling, 1) ||
           aclrtSynchronizeStream(stream);
}

// `fault` spoils one thing.
void echo(const std::string& fault) {
    const float values[] = {0, 1};
    const gert::StorageShape pair{{2}, {2}};
    ContextBuilder builder;
    builder.NodeIoNum(3, 1)
        .IrInstanceNum({0, 2, 1})
        .AddInputTd(0, ge::DT_FLOAT, kPlain, kPlain, {{fault == "size" ? -1 : 1}, {fault == "size" ? -1 : 1}})
        .AddInputTd(1, ge::DT_BF16, kPlain, ge::FORMAT_FRACTAL_NZ, {{3, 5}, {1, 1, 16, 16}})
        .AddInputTd(fault == "index" ? 3 : 2, ge::DT_FLOAT16, kPlain, kPlain, pair, values)
        .AddAttr("flag", true)
        .AddAttr("axis", int64_t{-2})
        .AddAttr("mode", "tanh")
        .AddAttr("sizes", std::vector<int64_t>{4, 5, 6})
        .AddAttr("pads", std::vector<std::vector<int64_t>>{{1}, {2, 3}})
        .AddPlatformInfo(fault == "chip" ? "Ascend310P3" : "Ascend910B1");
    if (fault == "file")
        builder.AddInputTd(2, ge::DT_FLOAT16, kPlain, kPlain, pair, std::string("values.bin"));
    if (fault != "output") builder.AddOutputTd(0, ge::DT_FLOAT, kPlain, kPlain, pair);
    const auto holder = tiled(builder, fault == "type" ? "Other" : "Echo");

    const msdump_sim::RegisteredOperator& found = *msdump_sim::find_operator("Echo");
    gert::InferShapeContext shapes(*holder->MutableComputeNodeInfo());
    gert::InferDataTypeContext types(*holder->MutableComputeNodeInfo());
    found.infer_shape(&shapes);
    found.infer_type(&types);
    std::cout << "inferred " << shapes.GetOutputShape(0)->GetShapeSize() << ' ' << types.GetOutputDataType(0)
              << "\ndefinition " << found.definition->inputs[1].name << ' ' << *found.value_inputs.begin()
              << ' ' << *static_cast<const bool*>(found.definition->attributes[0].default_value.get())
              << '\n';
}

int describe_chip() {
    using platform_ascendc::CoreMemType;
    platform_ascendc::PlatformAscendC* chip = platform_ascendc::PlatformAscendCManager::GetInstance();
    if (chip == nullptr) return 3;
    std::cout << chip->GetCoreNumAic() << ' ' << chip->GetCoreNumAiv() << ' '
              << chip->CalcTschNumBlocks(5, 20, 40);
    for (const CoreMemType type : {CoreMemType::UB, CoreMemType::L1, CoreMemType::L0_C, CoreMemType::BT}) {
        uint64_t size = 0;
        chip->GetCoreMemSize(type, size);
        std::cout << ' ' << size;
    }
    return 0;
}

}  // namespace

int main(int count, char** words) {
    const std::string mode = words[1];
    if (mode == "chip") return describe_chip();
    if (mode == "launch")
        return aclInit(nullptr) || aclrtSetDevice(0) || launch(words[2], 96, 64, false) ||
               launch(words[2], 53, 301, true);
    echo(count > 2 ? words[2] : "");
}
