// What the three Matmul tiling classes share: the description of a product.
#pragma once

#include "../../graph/types.h"
#include "../platform/platform_ascendc.h"
#include "matmul_tilingdata.h"
#include "planner.h"

namespace matmul_tiling {

// The numbers are those of ge::DataType, which operators cast to this type.
// clang-format off
enum class DataType : int32_t {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64,
    DT_DOUBLE, DT_BOOL, DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_BFLOAT16 = 33, DT_HIFLOAT8, DT_FLOAT8_E4M3FN,
    DT_FLOAT8_E5M2, DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX
};
// clang-format on

// clang-format off
enum class TPosition : int32_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, SPM, TSCM, MAX, LCM = VECCALC, SHM = SPM
};
// clang-format on
enum class CubeFormat : int32_t {
    ND,
    NZ,
    ZN,
    ZZ,
    NN,
    ND_ALIGN,
    SCALAR,
    VECTOR,
    COLUMN_MAJOR,
    ROW_MAJOR = ND
};
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

inline constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
inline constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct MatTilingType {
    TPosition pos = TPosition::GM;
    CubeFormat type = CubeFormat::ND;
    DataType dataType{};
    bool isTrans = false;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t kind = 1, bool caches_ub = false,
                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool converts_on_vector_unit = false)
        : mmConfigType(kind),
          enableL1CacheUB(caches_ub),
          scheduleType(schedule),
          traverse(order),
          enVecND2NZ(converts_on_vector_unit) {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

// The setters give 0, or -1 for a value that is not allowed.
class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
        using platform_ascendc::CoreMemType;
        platform.GetCoreMemSize(CoreMemType::L1, chip_.l1Size);
        platform.GetCoreMemSize(CoreMemType::L0_C, chip_.l0CSize);
        platform.GetCoreMemSize(CoreMemType::UB, chip_.ubSize);
        platform.GetCoreMemSize(CoreMemType::L0_A, chip_.l0ASize);
        platform.GetCoreMemSize(CoreMemType::L0_B, chip_.l0BSize);
    }
    explicit MatmulApiTilingBase(const PlatformInfo& platform) : chip_(platform) {}
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition position, CubeFormat format, DataType type, bool is_transposed = false) {
        return set(aType_, {position, format, type, is_transposed});
    }
    int32_t SetBType(TPosition position, CubeFormat format, DataType type, bool is_transposed = false) {
        return set(bType_, {position, format, type, is_transposed});
    }
    int32_t SetCType(TPosition position, CubeFormat format, DataType type) {
        return set(cType_, {position, format, type});
    }
    int32_t SetBiasType(TPosition position, CubeFormat format, DataType type) {
        return set(biasType_, {position, format, type});
    }
    int32_t EnableBias(bool has_bias = false) { return set(given_.isBias, has_bias ? 1 : 0); }
    int32_t SetBias(bool has_bias = false) { return EnableBias(has_bias); }
    int32_t SetDequantType(DequantType type) { return set(scaling_, type); }
    int32_t SetTraverse(MatrixTraverse order) {
        return set(given_.iterateOrder, order == MatrixTraverse::FIRSTN ? 1 : 0);
    }

    // -1 stands for the length that SetOrgShape gives.
    int32_t SetShape(int32_t m, int32_t n, int32_t k) {
        wishes_.m.length = m;
        wishes_.n.length = n;
        wishes_.k.length = k;
        return 0;
    }

    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        return set_positive({{&given_.M, m}, {&given_.N, n}, {&given_.Ka, ka}, {&given_.Kb, kb}});
    }

    int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return set_positive({{&given_.ALayoutInfoB, b},
                             {&given_.ALayoutInfoS, s},
                             {&given_.ALayoutInfoN, n},
                             {&given_.ALayoutInfoG, g},
                             {&given_.ALayoutInfoD, d}});
    }
    int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return set_positive({{&given_.BLayoutInfoB, b},
                             {&given_.BLayoutInfoS, s},
                             {&given_.BLayoutInfoN, n},
                             {&given_.BLayoutInfoG, g},
                             {&given_.BLayoutInfoD, d}});
    }
    int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return set_positive({{&given_.CLayoutInfoB, b},
                             {&given_.CLayoutInfoS1, s},
                             {&given_.CLayoutInfoN, n},
                             {&given_.CLayoutInfoG, g},
                             {&given_.CLayoutInfoS2, d}});
    }
    int32_t SetBatchInfoForNormal(int32_t a_batches, int32_t b_batches, int32_t m, int32_t n, int32_t k) {
        return std::min({SetALayout(a_batches, m, 1, 1, k), SetBLayout(b_batches, n, 1, 1, k),
                         SetCLayout(std::max(a_batches, b_batches), m, 1, 1, n)});
    }
    int32_t SetBatchNum(int32_t count) { return set_positive({{&given_.BatchNum, count}}); }

    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        const auto is_allowed = [](int32_t length, int64_t grain) {
            return length == -1 || (length > 0 && length % grain == 0);
        };
        if (!is_allowed(m, C0_SIZE) || !is_allowed(n, C0_SIZE) || !is_allowed(k, per_block(aType_)))
            return -1;
        return SetSplitRange(m, n, k, m, n, k);
    }

    int32_t SetSplitRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1, int32_t least_m = -1,
                          int32_t least_n = -1, int32_t least_k = -1) {
        narrow(wishes_.m.bases, least_m, most_m);
        narrow(wishes_.n.bases, least_n, most_n);
        narrow(wishes_.k.bases, least_k, most_k);
        return 0;
    }

    int32_t SetBufferSpace(int32_t l1_bytes = -1, int32_t l0c_bytes = -1, int32_t ub_bytes = -1,
                           int32_t table_bytes = -1) {
        const std::pair<uint64_t*, int32_t> sizes[] = {{&chip_.l1Size, l1_bytes},
                                                       {&chip_.l0CSize, l0c_bytes},
                                                       {&chip_.ubSize, ub_bytes},
                                                       {&table_bytes_, table_bytes}};
        for (const auto& [room, bytes] : sizes)
            if (bytes != -1 && static_cast<uint64_t>(bytes) > *room) return -1;
        for (const auto& [room, bytes] : sizes) *room = bytes == -1 ? *room : bytes;
        return 0;
    }

    void SetMatmulConfigParams(const MatmulConfigParams& config) {
        wishes_.keeps_a = config.scheduleType == ScheduleType::N_BUFFER_33;
        if (config.traverse != MatrixTraverse::NOSET) SetTraverse(config.traverse);
    }
    void SetMatmulConfigParams(int32_t kind = 1, bool caches_ub = false,
                               ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse order = MatrixTraverse::NOSET,
                               bool converts_on_vector_unit = false) {
        SetMatmulConfigParams(MatmulConfigParams(kind, caches_ub, schedule, order, converts_on_vector_unit));
    }

    int32_t SetSparse(bool is_sparse = false) { return set(is_sparse_, is_sparse); }

    // Our tilings are valid whatever these say, except that an Atlas A2 has no MX products.
    int32_t SetMadType(MatrixMadType type) { return type == MatrixMadType::MXMODE ? -1 : 0; }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
    bool EnableL1BankConflictOptimise() const { return false; }

    int32_t GetBaseM() const { return made_.baseM; }
    int32_t GetBaseN() const { return made_.baseN; }
    int32_t GetBaseK() const { return made_.baseK; }

    // Gives -1 if no tiling meets all that was asked for.
    int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
        if (!make_tiling()) return -1;
        tiling = made_;
        return 0;
    }
    int64_t GetTiling(optiling::TCubeTiling& tiling) {
        if (!make_tiling()) return -1;
        msdump_sim::assign(tiling, made_);
        return 0;
    }

    MatTilingType aType_, bType_, cType_, biasType_;

protected:
    static void narrow(msdump_sim::planner::Range& range, int32_t least, int32_t most) {
        range = {least > 0 ? least : range.least, most > 0 ? most : range.most};
    }

    // How many cores share M, and how many share N.
    int32_t count_cores(int32_t& all, int32_t& along_m, int32_t& along_n) const {
        if (made_.usedCoreNum == 0) return -1;
        all = made_.usedCoreNum;
        along_m =
            static_cast<int32_t>(msdump_sim::planner::parts(length(wishes_.m, made_.M), made_.singleCoreM));
        along_n =
            static_cast<int32_t>(msdump_sim::planner::parts(length(wishes_.n, made_.N), made_.singleCoreN));
        return 0;
    }

    msdump_sim::planner::Wishes wishes_;
    AscendC::tiling::TCubeTiling made_{};

private:
    template <typename Value>
    static int32_t set(Value& field, const Value& value) {
        field = value;
        return 0;
    }

    static int32_t set_positive(std::initializer_list<std::pair<int32_t*, int32_t>> fields) {
        for (const auto& [field, value] : fields)
            if (value <= 0) return -1;
        for (const auto& [field, value] : fields) *field = value;
        return 0;
    }

    static int64_t bits_in(const MatTilingType& matrix) {
        constexpr int32_t kSecondBfloat16 = 33;
        const auto number = static_cast<int32_t>(matrix.dataType);
        return number == kSecondBfloat16
                   ? 16
                   : std::max(4, msdump_sim::bits_of(static_cast<ge::DataType>(number)));
    }

    static int64_t per_block(const MatTilingType& matrix) {
        return C0_BYTE_SIZE * BITS_PER_BYTE / bits_in(matrix);
    }
    static int64_t length(const msdump_sim::planner::Axis& axis, int64_t whole) {
        return axis.length > 0 ? axis.length : whole;
    }

    bool make_tiling() {
        constexpr int64_t kAny = INT32_MAX, kScaleBytes = 8, kSparseGrain = 64;
        msdump_sim::planner::Wishes wishes = wishes_;
        AscendC::tiling::TCubeTiling tiling = given_;
        wishes.m.length = length(wishes.m, tiling.M);
        wishes.n.length = length(wishes.n, tiling.N);
        wishes.k.length = length(wishes.k, std::min(tiling.Ka, tiling.Kb));
        if (tiling.M == 0) {
            tiling.M = static_cast<int32_t>(wishes.m.length);
            tiling.N = static_cast<int32_t>(wishes.n.length);
            tiling.Ka = tiling.Kb = static_cast<int32_t>(wishes.k.length);
        }
        wishes.input_bits = bits_in(aType_);
        wishes.k_grain = is_sparse_ ? kSparseGrain : std::max<int64_t>(C0_SIZE, per_block(aType_));
        wishes.m_grain = std::max<int64_t>(C0_SIZE, aType_.isTrans ? per_block(aType_) : 0);
        wishes.n_grain =
            std::max<int64_t>({C0_SIZE, bType_.isTrans ? 0 : per_block(bType_), per_block(cType_)});
        wishes.l1_bytes = static_cast<int64_t>(chip_.l1Size);
        wishes.l0a_bytes = static_cast<int64_t>(chip_.l0ASize);
        wishes.l0b_bytes = static_cast<int64_t>(chip_.l0BSize);
        wishes.l0c_bytes = static_cast<int64_t>(chip_.l0CSize);
        wishes.most_columns = tiling.isBias != 0 ? static_cast<int64_t>(table_bytes_) / FP32_BYTES : kAny;
        wishes.l1_bytes_per_column = tiling.isBias * bits_in(biasType_) / BITS_PER_BYTE +
                                     (scaling_ == DequantType::TENSOR ? kScaleBytes : 0);
        // A kernel that takes a tile into UB needs room to work on it as well.
        const bool is_c_in_ub = cType_.pos >= TPosition::VECIN && cType_.pos <= TPosition::VECCALC;
        const bool is_tile_fixed = wishes.m.bases.least > 0 && wishes.n.bases.least > 0;
        wishes.most_results = is_c_in_ub && !is_tile_fixed
                                  ? static_cast<int64_t>(chip_.ubSize) * BITS_PER_BYTE / bits_in(cType_) / 2
                                  : kAny;
        wishes.is_a_in_l1 = aType_.pos == TPosition::TSCM;
        wishes.is_b_in_l1 = bType_.pos == TPosition::TSCM;
        tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
        if (!msdump_sim::planner::plan(wishes, tiling)) return false;
        made_ = tiling;
        return true;
    }

    // Without a platform, the sizes are those of an Atlas A2.
    PlatformInfo chip_{
        platform_ascendc::SocVersion::ASCEND910B, 512 << 10, 128 << 10, 192 << 10, 64 << 10, 64 << 10};
    uint64_t table_bytes_ = 1024;
    // The fields that go into the tiling as they were given.
    AscendC::tiling::TCubeTiling given_{};
    DequantType scaling_ = DequantType::SCALAR;
    bool is_sparse_ = false;
};

}  // namespace matmul_tiling
