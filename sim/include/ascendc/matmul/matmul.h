// The Matmul API: the classes that a kernel declares, and their registration.
//
// As with the vendor's library, a kernel gets these names from lib/matmul_intf.h, not from kernel_operator.h.
#pragma once

#include "../../kernel_operator.h"
#include "client.h"
#include "helpers.h"

namespace msdump_sim::matmul {

template <typename Matrix>
inline constexpr Form form_of{space_of(Matrix::pos), Matrix::format, Matrix::layout,
                              bits_in<typename Matrix::T>, Matrix::isTrans};

template <typename Matrix, typename = void>
inline constexpr bool is_sparse = false;
template <typename Matrix>
inline constexpr bool is_sparse<Matrix, std::void_t<decltype(Matrix::indexPosition)>> = true;

// g++ does not compile a function template that is only named in a template argument, so this calls it.
template <typename Callback, Callback kCallback, typename... Arguments>
MSDUMP_CALL void call_back(Arguments... arguments) {
    kCallback(arguments...);
}

template <typename Callback, Callback kCallback>
inline constexpr Callback caller_of = &call_back<Callback, kCallback>;
template <>
inline constexpr CopyIn caller_of<CopyIn, nullptr> = nullptr;
template <>
inline constexpr CopyOut caller_of<CopyOut, nullptr> = nullptr;

template <typename... Modules>
inline constexpr bool are_own = (std::is_same_v<Modules, OwnModule> && ...);

constexpr const MatmulApiStaticTiling* constants_in(const MatmulConfig& /*config*/) { return nullptr; }
constexpr const MatmulApiStaticTiling* constants_in(const MatmulApiStaticTiling& tiling) { return &tiling; }

// Gives the element types to `Calls`, and the rest of the template arguments to its state.
template <template <typename...> class Calls, typename A, typename B, typename C, typename Bias,
          const auto& kConfig, typename Callbacks, MATMUL_POLICY_TEMPLATE_OF(Policy)>
class Declared : public Calls<typename A::T, typename B::T, typename C::T, typename Bias::T> {
public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = Callbacks;

    MSDUMP_CALL Declared()
        : Calls<typename A::T, typename B::T, typename C::T, typename Bias::T>(kDeclared) {}

private:
    using P = Policy<kConfig, Declared, A, B, C, Bias>;
    static constexpr Declaration kDeclared{
        form_of<A>,
        form_of<B>,
        form_of<C>,
        form_of<Bias>,
        &AscendC::ToMatmulConfig(kConfig),
        constants_in(kConfig),
        caller_of<CopyIn, Callbacks::CopyA1Ptr>,
        caller_of<CopyIn, Callbacks::CopyB1Ptr>,
        caller_of<CopyOut, Callbacks::DataCopyOutPtr>,
        P::kTriangle,
        is_sparse<B>,
        A::ibShare,
        B::ibShare,
        !are_own<typename P::Context, typename P::CopyCubeInA, typename P::CopyCubeInB,
                 typename P::CopyCubeOut, typename P::CubeInBufferA, typename P::CubeInBufferB,
                 typename P::CubeOutBuffer, typename P::Scheduler, typename P::BatchScheduler,
                 typename P::BiasScheduler>};
};

// The arguments of REGIST_MATMUL_OBJ are objects, each followed by its tiling. A lone object may have none.
// Gives whether the cube core serves the vector cores.
template <typename Object, typename... Rest>
MSDUMP_CALL bool enrol([[maybe_unused]] Link& link, [[maybe_unused]] uint32_t number, Object& object,
                       const void* tiling = nullptr, Rest&&... rest) {
    object.Init(static_cast<const TCubeTiling*>(tiling));
    if constexpr (sizeof...(rest) > 0) enrol(link, number + 1, rest...);
    if constexpr (Object::kIsClient) {
        object.join(link, number);
        return !object.has_two_masters();
    } else {
        return false;
    }
}

// Gives whether this core has nothing more to do in the kernel.
template <typename... Arguments>
MSDUMP_INLINE bool register_objects(Link& link, const void* workspace, Arguments&&... arguments) {
    const bool is_served = enrol(link, 0, arguments...);
    if constexpr (g_coreType == AscendC::AIC) {
        mark_cube_unit();
        if (is_served) control("REGIST_MATMUL_OBJ", Control::kLendCubeCore);
        return is_served;
    } else {
        mark_vector_unit();
        if (is_served) link.open(workspace);
        return false;
    }
}

}  // namespace msdump_sim::matmul

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): these are template parameters.
#define MSDUMP_MATMUL_PARAMETERS                                                            \
    typename A, typename B, typename C, typename Bias = C, const auto& kConfig = CFG_NORM,  \
                                                 typename Callbacks = MatmulCallBackFunc<>, \
                                                 MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)
#define MSDUMP_MATMUL_ARGUMENTS A, B, C, Bias, kConfig, Callbacks, MATMUL_POLICY
// NOLINTEND(bugprone-macro-parentheses)

template <MSDUMP_MATMUL_PARAMETERS>
class MatmulImpl : public msdump_sim::matmul::Declared<msdump_sim::matmul::Worker, MSDUMP_MATMUL_ARGUMENTS> {
};

template <MSDUMP_MATMUL_PARAMETERS>
class MatmulClient
    : public msdump_sim::matmul::Declared<msdump_sim::matmul::Client, MSDUMP_MATMUL_ARGUMENTS> {};

// A vector core has the calls of a client even where it never gets to make them.
#if defined(ASCENDC_CUBE_ONLY) && !defined(__DAV_C220_VEC__)
template <MSDUMP_MATMUL_PARAMETERS>
using Matmul = MatmulImpl<MSDUMP_MATMUL_ARGUMENTS>;
#else
template <MSDUMP_MATMUL_PARAMETERS>
using Matmul = MatmulClient<MSDUMP_MATMUL_ARGUMENTS>;
#endif

#undef MSDUMP_MATMUL_PARAMETERS
#undef MSDUMP_MATMUL_ARGUMENTS

}  // namespace AscendC

namespace matmul = AscendC;

#if defined(ASCENDC_CUBE_ONLY) && defined(__DAV_C220_VEC__)
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) return
#else
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                           \
    ::msdump_sim::matmul::Link msdump_matmul_link;                                                        \
    if ((void)(pipe), ::msdump_sim::matmul::register_objects(msdump_matmul_link, workspace, __VA_ARGS__)) \
    return
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
