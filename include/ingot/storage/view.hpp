// `view` and `strided_view`: the caller's memory, seen as a tensor.
#pragma once

#include <ingot/storage/tensor.hpp>

#include <span>

namespace ingot {
namespace detail {

/// Whether `X` shows memory that can be written, which it does even if it is const itself.
template <class X>
concept writes_through = shows_memory<X> && (is_traced<X> || is_writable<X>);

/// What the two kinds of view share.
template <class T, class Shape, bool Strided>
class view_base : public typed_as<std::remove_const_t<T>, Shape> {
 public:
  using value_type = std::remove_const_t<T>;
  using ingot_storage = borrowed_storage<T, Shape, Strided>;
  static constexpr bool ingot_shows_memory = true;
  static_assert(element<value_type>, "ingot: a view's element type must be one that a tensor has");

  /// The first element.
  INGOT_DETAIL_TAGGED T* data() const { return storage_.pointer; }
  /// The number of elements.
  INGOT_DETAIL_TAGGED constexpr i64 size() const { return storage_.shape.count(); }
  /// The extent of one axis.
  INGOT_DETAIL_TAGGED constexpr i64 size(int axis) const { return storage_.shape.along(axis); }

  /// One element, unchecked.
  INGOT_DETAIL_TAGGED T& operator()(std::integral auto... index) const {
    i64 offset = storage_.shape.offset(index...);
    if constexpr (Strided) {
      [[maybe_unused]] int axis = 0;
      offset = 0;
      ((offset += static_cast<i64>(index) * storage_.steps.values[axis++]), ...);
    }
    if constexpr (!std::is_const_v<T>) watched_elements::before_write(storage_.pointer[offset]);
    return storage_.pointer[offset];
  }
  /// One element; throws if an index is out of range.
  INGOT_DETAIL_TAGGED T& at(std::integral auto... index) const {
    return storage_.shape.check(index...), (*this)(index...);
  }

  view_base& operator=(const view_base&) = delete;

 protected:
  friend access;
  trace_handle trace_;
  ingot_storage storage_;

  INGOT_DETAIL_TAGGED view_base(T* first, sizes<Shape> shape) : storage_{first, shape, {}} {
    if (!first && size() > 0)
      fail("ingot: a view of %lld elements got a null pointer", 0LL + size());
  }
  constexpr view_base(access, trace_node* value)
      : trace_(value), storage_{nullptr, sizes<Shape>::least(), {}} {}
  INGOT_DETAIL_TAGGED constexpr view_base(const view_base& other)
      : typed_as<value_type, Shape>(), trace_(other.trace_), storage_(other.storage_) {}
  INGOT_DETAIL_TAGGED constexpr ~view_base() {}

  template <class X>
  INGOT_DETAIL_TAGGED constexpr void write(X&& value) {
    static_assert(!std::is_const_v<T>, "ingot: cannot assign to a view of const elements");
    static_assert(!is_view<X>,
                  "ingot: to copy elements from one view to another, write copy(to, from)");
    if constexpr (!std::is_const_v<T> && !is_view<X>) copy_from(std::forward<X>(value));
  }

  template <class X>
  INGOT_DETAIL_TAGGED constexpr void copy_from(X&& value) const {
    if constexpr (assignable<Shape, X>()) {
      if (INGOT_DETAIL_CAPTURING)
        trace_.node->written =
            assigned<view_base>(access::node(*this), node_of(value), &trace_.node->written);
      else assign(*this, std::forward<X>(value));
    }
  }
};

}  // namespace detail

/// Contiguous, row-major elements that the caller owns. `T` may be const.
template <class T, detail::extent... Dims>
class view : public detail::view_base<T, shape<Dims...>, false> {
  using base = detail::view_base<T, shape<Dims...>, false>;
  using sizes = detail::sizes<shape<Dims...>>;
  friend detail::access;
  constexpr view(detail::access key, detail::trace_node* value) : base(key, value) {}
  INGOT_DETAIL_TAGGED view(detail::access, T* first, const sizes& shape) : base(first, shape) {}

 public:
  /// With one size for each run-time dim: `view<const float, batch, 784>(pointer, batch(32))`.
  template <std::convertible_to<T*> Pointer, detail::extent... Given>
  INGOT_DETAIL_TAGGED explicit view(Pointer&& first, detail::sized<Given>... given)
      : base(first, sizes::of_dims(given...)) {
    if constexpr (constexpr std::int64_t length = std::extent_v<detail::bare<Pointer>>; length > 0)
      if (this->size() > length)
        detail::fail("ingot: the view has %lld elements, but the array has %lld",
                     0LL + this->size(), 0LL + length);
  }

  /// Throws unless the span has exactly the view's number of elements.
  template <detail::extent... Given>
  INGOT_DETAIL_TAGGED explicit view(std::span<T> elements, detail::sized<Given>... given)
      : view(elements.data(), given...) {
    if (static_cast<std::int64_t>(elements.size()) != this->size())
      detail::fail("ingot: the view has %lld elements, but the span has %zu", 0LL + this->size(),
                   elements.size());
  }

  /// Looks at a tensor, or at another view, of the same shape.
  template <class X>
    requires(detail::is_stored<X> && !detail::storage_of<X>::strided && shaped<X, Dims...> &&
             !std::same_as<detail::bare<X>, view> &&
             (std::is_lvalue_reference_v<X> || detail::is_view<X>) &&
             std::convertible_to<decltype(std::declval<X>().data()), T*>)
  INGOT_DETAIL_TAGGED view(X&& x)
      : base(static_cast<std::conditional_t<std::is_const_v<T>, const detail::bare<X>&, X&>>(x)
                 .data(),
             sizes::of_axes(detail::access::storage(x).shape.values)) {}

  INGOT_DETAIL_TAGGED constexpr view(const view& other) : base(other) {}
  INGOT_DETAIL_TAGGED constexpr ~view() {}

  /// The value at `i` along axis 0. A negative `i` counts from the end.
  template <detail::op_input Index>
  INGOT_DETAIL_TAGGED constexpr auto operator[](const Index& i) const {
    return detail::subscripted(*this, i);
  }

  /// Writes the value through to the caller's memory.
  template <detail::operand X>
    requires(!std::same_as<detail::bare<X>, view>)
  INGOT_DETAIL_TAGGED constexpr auto& operator=(X&& value) {
    return this->write(std::forward<X>(value)), *this;
  }
  INGOT_DETAIL_TAGGED constexpr view& operator=(const view& other) {
    return this->write(other), *this;
  }
};

/// Elements that the caller owns, any number of elements apart along each axis.
template <class T, detail::extent... Dims>
class strided_view : public detail::view_base<T, shape<Dims...>, true> {
  using base = detail::view_base<T, shape<Dims...>, true>;
  friend detail::access;
  constexpr strided_view(detail::access key, detail::trace_node* value) : base(key, value) {}
  INGOT_DETAIL_TAGGED strided_view(detail::access, T* first,
                                   const detail::sizes<shape<Dims...>>& shape)
      : base(first, shape) {}

  /// Takes a stride of any integer type without a narrowing error.
  struct stride {
    std::int64_t value;
    INGOT_DETAIL_TAGGED stride(std::integral auto elements)
        : value(static_cast<std::int64_t>(elements)) {}
  };

 public:
  /// Strides count elements, and may be zero or negative.
  template <std::size_t N, detail::extent... Given>
  INGOT_DETAIL_TAGGED strided_view(T* first, const stride (&strides)[N],
                                   detail::sized<Given>... given)
      : base(first, detail::sizes<shape<Dims...>>::of_dims(given...)) {
    static_assert(N == sizeof...(Dims), "ingot: give one stride for each axis");
    for (std::size_t i = 0; i < N; ++i) this->storage_.steps.values[i] = strides[i].value;
  }

  /// Looks at the elements of a view that can write them.
  template <class Writable>
    requires(!std::is_const_v<Writable> && std::same_as<const Writable, T>)
  INGOT_DETAIL_TAGGED strided_view(const strided_view<Writable, Dims...>& other)
      : base(other.data(), detail::access::storage(other).shape) {
    this->storage_.steps = detail::access::storage(other).steps;
  }

  INGOT_DETAIL_TAGGED constexpr strided_view(const strided_view& other) : base(other) {}
  INGOT_DETAIL_TAGGED constexpr ~strided_view() {}

  /// The value at `i` along axis 0. A negative `i` counts from the end.
  template <detail::op_input Index>
  INGOT_DETAIL_TAGGED constexpr auto operator[](const Index& i) const {
    return detail::subscripted(*this, i);
  }

  /// Writes the value through to the caller's memory.
  template <detail::operand X>
    requires(!std::same_as<detail::bare<X>, strided_view>)
  INGOT_DETAIL_TAGGED constexpr auto& operator=(X&& value) {
    return this->write(std::forward<X>(value)), *this;
  }
  INGOT_DETAIL_TAGGED constexpr strided_view& operator=(const strided_view& other) {
    return this->write(other), *this;
  }
};

namespace detail {

template <class T, class Shape>
using view_as = typename shape_facts<Shape>::template spell<view, T>;

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Writes `from` to the elements of `to`, which may overlap it. Between two views this replaces
/// `=`, which could as well mean "point at the same memory".
template <expression To, expression From>
constexpr void copy(To&& to, From&& from) {
  if constexpr (detail::writes_through<To>)
    detail::access::write_through(to, std::forward<From>(from));
  else std::forward<To>(to) = std::forward<From>(from);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
