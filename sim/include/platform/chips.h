// The chips that host code can tile for.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

#include "chip_description.h"

namespace msdump_sim {

struct ChipModel {
    const char* name;
    const char* family;
    uint32_t cube_cores;
    uint64_t l2_mebibytes;
    uint64_t memory_gibibytes;
};

// A name takes the first row that it starts with.
inline constexpr ChipModel kChipModels[] = {
    {"Ascend910B3", "Ascend910B", 20, 192, 64},      {"Ascend910B4", "Ascend910B", 20, 96, 32},
    {"Ascend910B", "Ascend910B", 24, 192, 64},       {"Ascend910_9362", "Ascend910_93", 20, 168, 32},
    {"Ascend910_9372", "Ascend910_93", 20, 192, 64}, {"Ascend910_93", "Ascend910_93", 24, 192, 64},
};

// The simulated runtime chooses its chip in the same way. Asking it would make every tiling library need it.
inline std::string simulated_chip() {
    const char* chosen = std::getenv("MSDUMP_SIM_SOC");
    return chosen != nullptr && *chosen != '\0' ? chosen : "Ascend910B1";
}

inline fe::PlatFormInfos description_of(const ChipModel& model, const std::string& name) {
    using std::to_string;
    fe::PlatFormInfos chip;
    chip.SetPlatformRes("version", {{"SoC_version", name},
                                    {"Short_SoC_version", model.family},
                                    {"AIC_version", "AIC-C-220"},
                                    {"NpuArch", "2201"}});
    chip.SetPlatformRes("SoCInfo", {{"ai_core_cnt", to_string(model.cube_cores)},
                                    {"cube_core_cnt", to_string(model.cube_cores)},
                                    {"vector_core_cnt", to_string(2 * model.cube_cores)},
                                    {"core_type_list", "CubeCore,VectorCore"},
                                    {"cube_vector_combine", "split"},
                                    {"support_bf16", "1"},
                                    {"l2_size", to_string(model.l2_mebibytes << 20)},
                                    {"memory_size", to_string(model.memory_gibibytes << 30)}});
    chip.SetPlatformRes("AICoreSpec", {{"cube_freq", "1850"},
                                       {"cube_m_size", "16"},
                                       {"cube_n_size", "16"},
                                       {"cube_k_size", "16"},
                                       {"vec_calc_size", "128"},
                                       {"l0_a_size", "65536"},
                                       {"l0_b_size", "65536"},
                                       {"l0_c_size", "131072"},
                                       {"l1_size", "524288"},
                                       {"fb0_size", "2048"},
                                       {"bt_size", "1024"},
                                       {"ub_size", "196608"},
                                       {"ubblock_size", "32"}});
    chip.SetPlatformRes("AICoreMemoryRates", {{"ddr_rate", "32"}, {"l2_rate", "110"}});
    // Operators tell the generations apart by these.
    chip.SetPlatformRes("AICoreintrinsicDtypeMap",
                        {{"Intrinsic_fix_pipe_l0c2out", "f32,s32,f16"},
                         {"Intrinsic_data_move_l12bt", "u8,s8,f16,u16,s16,f32,s32,u32"},
                         {"Intrinsic_data_move_out2l1_nd2nz", "u8,s8,f16,bf16,u16,s16,f32,s32,u32"},
                         {"Intrinsic_mmad", "s32s8s8,f32f16f16,f32f32f32"}});
    chip.SetCoreNumByCoreType("VectorCore");
    return chip;
}

// Says why on stderr if it fails.
inline bool describe_chip(const std::string& name, fe::PlatFormInfos& chip) {
    for (const ChipModel& model : kChipModels) {
        if (name.rfind(model.name, 0) != 0) continue;
        chip = description_of(model, name);
        return true;
    }
    std::fprintf(stderr, "msdump: tiling for the chip '%s' is not simulated; name one such as Ascend910B1\n",
                 name.c_str());
    return false;
}

}  // namespace msdump_sim
