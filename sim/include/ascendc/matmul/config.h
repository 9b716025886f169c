// MatmulConfig and the functions that make one.
//
// Most of its fields choose among the vendor's ways of loading and caching. Those change only the speed of a
// device, so the simulator accepts and ignores them. requests.h warns of the switches that turn a call off.
#pragma once

#include <cstdint>

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 0xff
};

inline constexpr uint32_t SHARED_CO1_BUFFER_SIZE = 64 * 1024;

// Kernels fill these structs by position, so the fields keep the vendor's order.
struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0;
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true;
    bool isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false, doSpecialMDL = false;
    bool enableInit = true;
    BatchMode batchMode = BatchMode::NONE;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true;
    bool enableUBReuse = false, enableL1CacheUB = false, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false;
    bool isBiasBatch = true;
    bool enableStaticPadZeros = false, isPartialOutput = false, enableMixDualMaster = false;
    bool isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false;
    bool isCO1Shared = false;
    uint32_t sharedCO1BufferSize = SHARED_CO1_BUFFER_SIZE;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};

struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
};

struct MatmulBatchParams {
    bool isNBatch = false;
    BatchMode batchMode = BatchMode::NONE;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
};

struct MatmulFuncParams {
    bool intrinsicsCheck = false, enVecND2NZ = false, enableDoubleCache = false, enableL1CacheUB = false;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::ORDER_M;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableReuse = true;
    bool enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulBiasParams {
    bool enableSetBias = true;
};

namespace msdump_sim::matmul {

constexpr MatmulConfig config_with(bool MatmulConfig::* kind, bool has_long_rows, bool has_batch_loop,
                                   bool converts_on_vector_unit, bool has_unit_flag, BatchMode batches) {
    MatmulConfig config;
    config.*kind = true;
    config.intrinsicsCheck = has_long_rows;
    config.isNBatch = has_batch_loop;
    config.enVecND2NZ = converts_on_vector_unit;
    config.enUnitFlag = has_unit_flag;
    config.batchMode = batches;
    config.enableUBReuse = true;
    return config;
}

constexpr void apply(MatmulConfig& config, const MatmulShapeParams& shape) {
    config.singleCoreM = shape.singleCoreM;
    config.singleCoreN = shape.singleCoreN;
    config.singleCoreK = shape.singleCoreK;
    config.basicM = shape.basicM;
    config.basicN = shape.basicN;
    config.basicK = shape.basicK;
}

constexpr void apply(MatmulConfig& config, const MatmulQuantParams& quantisation) {
    config.isPerTensor = quantisation.isPerTensor;
    config.hasAntiQuantOffset = quantisation.hasAntiQuantOffset;
}

constexpr void apply(MatmulConfig& config, const MatmulBatchParams& batches) {
    config.isNBatch = batches.isNBatch;
    config.batchMode = batches.batchMode;
    config.isBiasBatch = batches.isBiasBatch;
    config.bmmOutMode = batches.bmmOutMode;
}

constexpr void apply(MatmulConfig& config, const MatmulFuncParams& options) {
    config.intrinsicsCheck = options.intrinsicsCheck;
    config.enVecND2NZ = options.enVecND2NZ;
    config.enableDoubleCache = options.enableDoubleCache;
    config.enableL1CacheUB = options.enableL1CacheUB;
    config.doMTE2Preload = options.doMTE2Preload;
    config.iterateOrder = options.iterateOrder;
    config.scheduleType = options.scheduleType;
    config.enableReuse = options.enableReuse;
    config.enableUBReuse = options.enableUBReuse;
    config.isPartialOutput = options.isPartialOutput;
    config.isA2B2Shared = options.isA2B2Shared;
    config.isEnableChannelSplit = options.isEnableChannelSplit;
    config.enableKdimReorderLoad = options.enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = options.enableL1BankConflictOptimise;
    config.enableRelu = options.enableRelu;
}

constexpr void apply(MatmulConfig& config, const MatmulBiasParams& bias) {
    config.enableSetBias = bias.enableSetBias;
}

}  // namespace msdump_sim::matmul

constexpr MatmulConfig GetNormalConfig(bool has_long_rows = false, bool has_batch_loop = false,
                                       bool converts_on_vector_unit = false,
                                       BatchMode batches = BatchMode::BATCH_LESS_THAN_L1,
                                       bool reuses_messages = true, IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                                       bool has_unit_flag = true, bool has_two_masters = false,
                                       BatchOutMode batch_output = SINGLE_BATCH) {
    MatmulConfig config =
        msdump_sim::matmul::config_with(&MatmulConfig::doNorm, has_long_rows, has_batch_loop,
                                        converts_on_vector_unit, has_unit_flag, batches);
    config.enableReuse = reuses_messages;
    config.iterateOrder = order;
    config.scheduleType = schedule;
    config.enableMixDualMaster = has_two_masters;
    config.bmmOutMode = batch_output;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool has_long_rows = false, bool has_batch_loop = false,
                                    uint32_t preload = 0, bool converts_on_vector_unit = false,
                                    bool is_per_tensor = false, bool has_offset = false,
                                    bool has_unit_flag = false, bool reuses_messages = true,
                                    bool reuses_ub = true, bool caches_ub = false,
                                    bool has_two_masters = false, bool reorders_k = false,
                                    bool avoids_bank_conflicts = false) {
    MatmulConfig config =
        msdump_sim::matmul::config_with(&MatmulConfig::doMultiDataLoad, has_long_rows, has_batch_loop,
                                        converts_on_vector_unit, has_unit_flag, BatchMode::NONE);
    msdump_sim::matmul::apply(config, MatmulQuantParams{is_per_tensor, has_offset});
    config.doMTE2Preload = preload;
    config.enableReuse = reuses_messages;
    config.enableUBReuse = reuses_ub;
    config.enableL1CacheUB = caches_ub;
    config.enableMixDualMaster = has_two_masters;
    config.enableKdimReorderLoad = reorders_k;
    config.enableL1BankConflictOptimise = avoids_bank_conflicts;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool has_long_rows = false, bool has_batch_loop = false,
                                           uint32_t preload = 0, bool converts_on_vector_unit = false,
                                           bool is_per_tensor = false, bool has_offset = false) {
    MatmulConfig config = GetMDLConfig(has_long_rows, has_batch_loop, preload, converts_on_vector_unit,
                                       is_per_tensor, has_offset);
    config.doMultiDataLoad = false;
    config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t base_m, uint32_t base_n, uint32_t base_k,
                                      bool has_long_rows = false, bool has_batch_loop = false,
                                      BatchMode batches = BatchMode::BATCH_LESS_THAN_L1) {
    MatmulConfig config = msdump_sim::matmul::config_with(&MatmulConfig::doBasicBlock, has_long_rows,
                                                          has_batch_loop, false, false, batches);
    msdump_sim::matmul::apply(config, MatmulShapeParams{0, 0, 0, base_m, base_n, base_k});
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool has_long_rows = false, bool has_batch_loop = false,
                                            bool converts_on_vector_unit = false,
                                            BatchMode batches = BatchMode::BATCH_LESS_THAN_L1,
                                            bool caches_twice = false, bool has_unit_flag = true) {
    MatmulConfig config =
        msdump_sim::matmul::config_with(&MatmulConfig::doIBShareNorm, has_long_rows, has_batch_loop,
                                        converts_on_vector_unit, has_unit_flag, batches);
    config.enableDoubleCache = caches_twice;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode kMode, typename... Parts>
constexpr MatmulConfig GetMMConfig(const Parts&... parts) {
    MatmulConfig config = kMode == MatmulConfigMode::CONFIG_NORM      ? CFG_NORM
                          : kMode == MatmulConfigMode::CONFIG_MDL     ? CFG_MDL
                          : kMode == MatmulConfigMode::CONFIG_IBSHARE ? CFG_IBSHARE_NORM
                                                                      : GetSpecialMDLConfig();
    (msdump_sim::matmul::apply(config, parts), ...);
    return config;
}
