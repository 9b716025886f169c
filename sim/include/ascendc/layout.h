// Layouts: a shape and its strides as nested tuples, whose members may be constants.
#pragma once

#include "positions.h"
#include "standard.h"

namespace AscendC {

template <typename... Sizes>
using Shape = Std::tuple<Sizes...>;

template <typename... Steps>
using Stride = Std::tuple<Steps...>;

template <typename... Indices>
using Coord = Std::tuple<Indices...>;

template <typename... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes) {
    return {sizes...};
}

template <typename... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... steps) {
    return {steps...};
}

template <typename... Indices>
constexpr Coord<Indices...> MakeCoord(const Indices&... indices) {
    return {indices...};
}

}  // namespace AscendC

namespace msdump_sim {

template <typename Head, typename... Tail>
constexpr const AscendC::Std::tuple<Tail...>& tail_of(const AscendC::Std::tuple<Head, Tail...>& values) {
    return values;
}

template <typename Sizes>
constexpr int64_t count_of_shape(const Sizes& shape) {
    if constexpr (!AscendC::Std::is_tuple_v<Sizes>) {
        return shape;
    } else if constexpr (AscendC::Std::tuple_size_v<Sizes> == 0) {
        return 1;
    } else {
        return count_of_shape(shape.head) * count_of_shape(tail_of(shape));
    }
}

// The elements that the longest axis spans.
template <typename Sizes, typename Steps>
constexpr int64_t span_of_layout(const Sizes& shape, const Steps& stride) {
    if constexpr (!AscendC::Std::is_tuple_v<Sizes>) {
        return static_cast<int64_t>(shape) * stride;
    } else if constexpr (AscendC::Std::tuple_size_v<Sizes> == 0) {
        return 0;
    } else {
        const int64_t first = span_of_layout(shape.head, stride.head);
        const int64_t rest = span_of_layout(tail_of(shape), tail_of(stride));
        return first < rest ? rest : first;
    }
}

}  // namespace msdump_sim

namespace AscendC {

// A single number for several axes counts through them, the first one fastest.
template <typename Indices, typename Sizes, typename Steps>
constexpr int64_t Crd2Idx(const Indices& coord, const Sizes& shape, const Steps& stride) {
    using msdump_sim::tail_of;
    if constexpr (!Std::is_tuple_v<Sizes>) {
        return static_cast<int64_t>(coord) * stride;
    } else if constexpr (Std::is_tuple_v<Indices>) {
        static_assert(Std::tuple_size_v<Indices> == Std::tuple_size_v<Sizes>,
                      "a coordinate needs one member for each axis of the shape");
        if constexpr (Std::tuple_size_v<Sizes> == 0) {
            return 0;
        } else {
            return Crd2Idx(coord.head, shape.head, stride.head) +
                   Crd2Idx(tail_of(coord), tail_of(shape), tail_of(stride));
        }
    } else if constexpr (Std::tuple_size_v<Sizes> == 1) {
        return Crd2Idx(coord, shape.head, stride.head);
    } else {
        const int64_t count = msdump_sim::count_of_shape(shape.head);
        return Crd2Idx(coord % count, shape.head, stride.head) +
               Crd2Idx(coord / count, tail_of(shape), tail_of(stride));
    }
}

template <typename Sizes, typename Steps>
struct Layout {
    constexpr Layout(const Sizes& shape = {}, const Steps& stride = {}) : shape_(shape), stride_(stride) {}

    // With indices, only those axes.
    template <size_t... kAxes>
    constexpr auto GetShape() const {
        return chosen<kAxes...>(shape_);
    }

    template <size_t... kAxes>
    constexpr auto GetStride() const {
        return chosen<kAxes...>(stride_);
    }

    constexpr uint32_t GetSize() const { return msdump_sim::span_of_layout(shape_, stride_); }
    constexpr Layout layout() const { return *this; }

    template <typename Indices>
    constexpr auto operator()(const Indices& coord) const {
        return Crd2Idx(coord, shape_, stride_);
    }

private:
    template <size_t... kAxes, typename Tuple>
    static constexpr auto chosen(const Tuple& all) {
        if constexpr (sizeof...(kAxes) == 0) {
            return all;
        } else {
            return Std::make_tuple(Std::get<kAxes>(all)...);
        }
    }

    Sizes shape_;
    Steps stride_;
};

template <typename Sizes, typename Steps>
constexpr Layout<Sizes, Steps> MakeLayout(const Sizes& shape, const Steps& stride) {
    return {shape, stride};
}

template <typename Indices, typename Sizes, typename Steps>
constexpr int64_t Crd2Idx(const Indices& coord, const Layout<Sizes, Steps>& layout) {
    return layout(coord);
}

template <typename Type>
struct is_layout : std::false_type {};

template <typename Sizes, typename Steps>
struct is_layout<Layout<Sizes, Steps>> : std::true_type {};

template <typename Type>
inline constexpr bool is_layout_v = is_layout<Type>::value;

template <typename Element, TPosition kPosition = TPosition::GM,
          typename LayoutType = Layout<Shape<>, Stride<>>>
struct TensorTrait {
    using LiteType = Element;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = kPosition;

    constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}

    constexpr LayoutType& GetLayout() { return layout_; }
    constexpr const LayoutType& GetLayout() const { return layout_; }
    constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }
    constexpr auto GetShape() const { return layout_.GetShape(); }
    constexpr auto GetStride() const { return layout_.GetStride(); }

private:
    LayoutType layout_;
};

template <typename Element, TPosition kPosition, typename LayoutType>
constexpr TensorTrait<Element, kPosition, LayoutType> MakeTensorTrait(const LayoutType& layout) {
    return layout;
}

template <typename Type>
struct is_tensorTrait : std::false_type {
    using Primitive = Type;
};

template <typename Element, TPosition kPosition, typename LayoutType>
struct is_tensorTrait<TensorTrait<Element, kPosition, LayoutType>> : std::true_type {
    using Primitive = Element;
};

template <typename Type>
inline constexpr bool is_tensorTrait_v = is_tensorTrait<Type>::value;

template <typename Type>
using PrimT = typename is_tensorTrait<Type>::Primitive;

}  // namespace AscendC
