// What a tiling function may ask about the chip.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>

#include "../../platform/chips.h"
#include "../../platform/soc_spec.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_55,
    ASCEND910_95 = ASCEND950,
    AS31XM1,
    ASCEND031,
    ASCEND035,
    ASCEND310,
    ASCEND610,
    ASCEND610Lite,
    ASCEND910_93,
    BS9SX1A,
    BS9SX2A,
    HI3796CV300CS,
    HI3796CV300ES,
    MC61AM21A,
    MC62,
    SD3403,
    KIRINX90,
    KIRIN9030,
    MC32DM11A,
    ASCEND350,
    RESERVED_VERSION = 99999,
};

enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* chip) : chip_(chip) {}

    uint32_t GetCoreNum() const { return chip().GetCoreNum(); }
    uint32_t GetCoreNumAic() const { return chip().number("SoCInfo", "cube_core_cnt"); }
    uint32_t GetCoreNumAiv() const { return chip().number("SoCInfo", "vector_core_cnt"); }
    // Only the 310P has vector cores beside its AI Cores, and only the 950 has vector registers.
    uint32_t GetCoreNumVector() const { return 0; }
    uint32_t GetVecRegLen() const { return 0; }

    // CANN gives this for the 910_93 too.
    SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
    NpuArch GetCurNpuArch() const { return NpuArch::DAV_2201; }

    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }

    // The blocks of a mix kernel whose vector cores take one slice each, or 0 if the cube cores are too few.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        if (cube_cores == 0 || vector_cores < cube_cores) return slices;
        const uint32_t per_block = vector_cores / cube_cores;
        const uint32_t blocks = (slices + per_block - 1) / per_block;
        return per_block == 2 && blocks > cube_cores ? 0 : blocks;
    }

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        return CalcTschNumBlocks(slices, cube_cores, vector_cores);
    }

    void GetCoreMemSize(CoreMemType type, uint64_t& size) const {
        chip().GetLocalMemSize(static_cast<fe::LocalMemType>(type), size);
        if (type == CoreMemType::FB) size = chip().number("AICoreSpec", "fb0_size");
        if (type == CoreMemType::BT) size = chip().number("AICoreSpec", "bt_size");
        if (type == CoreMemType::L1) size -= kMatmulMessageBytes;
        if (type == CoreMemType::UB) size -= kMatmulMessageBytes + reserved_;
    }

    void GetCoreMemBw(CoreMemType type, uint64_t& rate) const {
        chip().GetLocalMemBw(static_cast<fe::LocalMemType>(type), rate);
    }

    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192U << static_cast<uint32_t>(size); }

private:
    static constexpr uint32_t kMatmulMessageBytes = 256;

    const fe::PlatFormInfos& chip() const {
        if (chip_ != nullptr) return *chip_;
        std::fputs("msdump: this PlatformAscendC was made from a null pointer; give it GetPlatformInfo()\n",
                   stderr);
        std::abort();
    }

    fe::PlatFormInfos* chip_;
    uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
public:
    // As in CANN, the first call chooses the chip. It gives null for one that is not simulated.
    static PlatformAscendC* GetInstance(const char* name = nullptr) {
        // Never destroyed, so that a kernel's object, which may hold this code, needs no exit handler.
        static PlatformAscendC* const instance = [name]() -> PlatformAscendC* {
            fe::PlatFormInfos chip;
            if (!msdump_sim::describe_chip(name != nullptr ? name : msdump_sim::simulated_chip(), chip))
                return nullptr;
            return new PlatformAscendC(new fe::PlatFormInfos(chip));
        }();
        return instance;
    }
};

}  // namespace platform_ascendc
