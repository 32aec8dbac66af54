// Exchange with `std::span` and, where the standard library has it, `std::mdspan`.
#pragma once

#include <ingot/interop/foreign.hpp>

#include <array>
#include <span>
#include <version>
#ifdef __cpp_lib_mdspan
#include <mdspan>
#endif

namespace ingot::inline INGOT_DETAIL_ABI {

/// The elements of a tensor or a contiguous view, in row-major order.
template <detail::lends_elements X>
  requires(!detail::storage_of<X>::strided)
std::span<detail::pointee_of<X>> as_span(X&& x) {
  return {x.data(), static_cast<std::size_t>(x.size())};
}

}  // namespace ingot::inline INGOT_DETAIL_ABI

#ifdef __cpp_lib_mdspan
namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

template <extent Dim>
inline constexpr std::size_t standard_extent =
    Dim.is_fixed() ? static_cast<std::size_t>(Dim.size) : std::dynamic_extent;

template <extent... Dims>
auto standard_extents(shape<Dims...>) -> std::extents<i64, standard_extent<Dims>...>;

template <class Index, std::size_t... N>
auto shape_for_extents(std::extents<Index, N...>)
    -> shape<(N == std::dynamic_extent ? extent::unnamed(0) : extent(static_cast<i64>(N)))...>;

template <class Layout, class Extents>
concept strided_layout = Layout::template mapping<Extents>::is_always_strided();

/// `layout_stride` requires that each axis steps over all of those with smaller strides.
inline void check_nested_strides(const array_layout& a) {
  for (int i = 0; i < a.rank; ++i) {
    if (a.strides[i] <= 0)
      fail(
          "ingot::as_mdspan: the stride along axis %d is %lld, but std::layout_stride needs "
          "positive ones",
          i, 0LL + a.strides[i]);
    for (int j = 0; j < i; ++j)
      if (a.strides[i] < a.strides[j] * a.sizes[j] && a.strides[j] < a.strides[i] * a.sizes[i])
        fail("ingot::as_mdspan: axes %d and %d interleave, which std::layout_stride forbids", j, i);
  }
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// An `mdspan` of a tensor or view: `layout_right`, or `layout_stride` for a strided view, whose
/// strides must then be positive and keep its elements apart.
template <detail::lends_elements X>
auto as_mdspan(X&& x) {
  using extents = decltype(detail::standard_extents(shape_of<X>{}));
  const detail::array_layout layout = detail::layout_of(x);
  const extents sizes(std::span(layout.sizes).template first<extents::rank()>());
  if constexpr (detail::storage_of<X>::strided) {
    detail::check_nested_strides(layout);
    const auto strides = std::span(layout.strides).template first<extents::rank()>();
    return std::mdspan(x.data(), std::layout_stride::mapping<extents>(sizes, strides));
  } else {
    return std::mdspan(x.data(), sizes);
  }
}

/// A view of an `mdspan`'s elements: contiguous for `layout_right`, and else strided. `Dims`, if
/// given, replace its extents and are checked.
template <detail::extent... Dims, class T, class Extents, detail::strided_layout<Extents> Layout>
  requires((sizeof...(Dims) == 0 || sizeof...(Dims) == Extents::rank()) &&
           Extents::rank() <= detail::max_rank)
auto as_view(const std::mdspan<T, Extents, Layout>& array) {
  using own = decltype(detail::shape_for_extents(array.extents()));
  using wanted = std::conditional_t<sizeof...(Dims) == 0, own, shape<Dims...>>;
  detail::array_layout layout{wanted::rank};
  if constexpr (wanted::rank > 0)
    for (std::size_t i = 0; i < Extents::rank(); ++i) {
      layout.sizes[i] = static_cast<std::int64_t>(array.extent(i));
      layout.strides[i] = static_cast<std::int64_t>(array.stride(i));
    }
  // A layout of the user's own may put the first element anywhere.
  T* first = array.empty() ? array.data_handle() : &array[std::array<int, Extents::rank()>{}];
  return detail::view_of<detail::view_for<T, wanted, !std::same_as<Layout, std::layout_right>>>(
      "ingot::as_view", first, layout);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
#endif
