// Another library's array as a view: the checks on its sizes and strides that every exchange
// shares.
#pragma once

#include <ingot/storage/view.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Where the elements of an array lie. Strides count elements.
struct array_layout {
  int rank = 0;
  i64 sizes[max_rank]{}, strides[max_rank]{};

  /// With no strides given, the elements are contiguous and row-major.
  static array_layout of(int rank, const i64* sizes, const i64* strides) {
    array_layout result{rank};
    u64 dense = 1;  // Unsigned, since the sizes have not been checked yet.
    for (int i = rank - 1; i >= 0; dense *= static_cast<u64>(sizes[i--]))
      result.sizes[i] = sizes[i],
      result.strides[i] = strides ? strides[i] : static_cast<i64>(dense);
    return result;
  }

  bool is_contiguous() const {
    const array_layout dense = of(rank, sizes, nullptr);
    bool same = true, empty = false;
    for (int i = 0; i < rank; ++i) {
      same = same && (sizes[i] == 1 || strides[i] == dense.strides[i]);
      empty = empty || sizes[i] == 0;
    }
    return same || empty;
  }
};

template <is_stored X>
array_layout layout_of(const X& x) {
  const auto& held = access::storage(x);
  return array_layout::of(rank_of<X>, held.shape.values, held.strides());
}

/// What keeps its elements after the call: a view, or a tensor that is no temporary.
template <class X>
concept lends_elements = is_view<X> || (is_tensor<X> && std::is_lvalue_reference_v<X>);

/// The element type of a tensor or view, const unless it can be written.
template <class X>
using pointee_of = std::remove_pointer_t<decltype(std::declval<X&>().data())>;

template <class T, class Shape, bool Strided>
using view_for =
    std::conditional_t<Strided, typename shape_facts<Shape>::template spell<strided_view, T>,
                       typename shape_facts<Shape>::template spell<view, T>>;

/// `who` starts each message.
inline void check_layout(const char* who, const array_layout& given, const extents& wanted,
                         bool strided) {
  for (int i = 0; i < wanted.rank; ++i)
    if (wanted.axis[i].is_fixed() && given.sizes[i] != wanted.axis[i].size)
      fail("%s: axis %d has %lld elements, but the view has %lld", who, i, 0LL + given.sizes[i],
           0LL + wanted.axis[i].size);
  if (!strided && !given.is_contiguous())
    fail("%s: the elements are not contiguous and row-major; ask for a strided_view", who);
}

/// The caller has made sure that the ranks agree.
template <is_view View>
View view_of(const char* who, pointee_of<View>* first, const array_layout& given) {
  constexpr bool strided = storage_of<View>::strided;
  check_layout(who, given, extents_of<shape_of<View>>, strided);
  View result = access::view_at<View>(first, sizes<shape_of<View>>::of_axes(given.sizes));
  if constexpr (strided)
    for (int i = 0; i < rank_of<View>; ++i)
      access::storage(result).steps.values[i] = given.strides[i];
  return result;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
