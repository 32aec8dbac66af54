// `tensor`: an array that owns its elements.
#pragma once

#include <ingot/storage/assign.hpp>

namespace ingot {

/// A row-major array with value semantics. It starts as zeros.
template <class T, detail::extent... Dims>
class tensor : public detail::typed<T, Dims...> {
  using shape_type = shape<Dims...>;
  using sizes = detail::sizes<shape_type>;
  static constexpr std::int64_t capacity = detail::shape_facts<shape_type>::capacity;
  static_assert(detail::element<T>,
                "ingot: the element type must be double, float, half, bfloat16, int8_t, int16_t, "
                "int32_t, int64_t, uint8_t or bool");
  static_assert(((Dims.size >= 0) && ...), "ingot: an extent cannot be negative");
  static_assert(!sizes::fixed || ((Dims.size == 0) || ...) ||
                    (capacity > 0 && capacity < (std::int64_t{1} << 56)),
                "ingot: the number of elements overflows");

 public:
  using value_type = T;
  using ingot_storage = detail::owned_storage<T, shape_type>;

  INGOT_DETAIL_TAGGED constexpr tensor() { become(0); }

  /// Zeros, with one size for each run-time dim: `tensor<float, batch, 3> x(batch(32))`.
  template <detail::extent First, detail::extent... Rest>
  INGOT_DETAIL_TAGGED explicit tensor(detail::sized<First> first, detail::sized<Rest>... rest) {
    storage_.shape = sizes::of_dims(first, rest...);
    become(0);
  }

  /// The elements of a tensor of rank 0 or 1.
  template <detail::number... Number>
    requires(sizeof...(Dims) <= 1 && sizeof...(Number) > 0)
  INGOT_DETAIL_TAGGED constexpr tensor(const Number&... elements) {
    static_assert(sizes::fixed, "ingot: give a run-time dim its size by name, as in batch(32)");
    static_assert(!sizes::fixed ||
                      (sizeof...(Dims) == 0 ? sizeof...(Number) == 1 : is_shape<sizeof...(Number)>),
                  "ingot: the count of elements differs from the shape");
    static_assert(!std::is_integral_v<T> || (std::is_integral_v<Number> && ...),
                  "ingot: the elements of an integer tensor must be integers");
    const T row[] = {detail::convert<T>(elements)...};
    fill_from(row);
  }

  template <detail::number... Number>
    requires(sizeof...(Dims) > 1 && sizeof...(Number) > 0)
  constexpr explicit(sizeof...(Number) == 1) tensor(const Number&...) {
    static_assert(sizes::fixed, "ingot: give a run-time dim its size by name, as in batch(32)");
    static_assert(!sizes::fixed,
                  "ingot: each row of a literal needs braces of its own, as in {{1, 2}, {3, 4}}");
  }

  /// The elements of a tensor of rank 2, 3 or 4, in nested braces.
  template <std::size_t... N>
    requires(sizeof...(Dims) == 2 && sizeof...(N) > 0)
  INGOT_DETAIL_TAGGED constexpr tensor(const T (&... rows)[N]) {
    static_assert((is_shape<sizeof...(N), N> && ...),
                  "ingot: the count of elements differs from the shape");
    fill_from(rows...);
  }
  template <std::size_t... N, std::size_t... M>
    requires(sizeof...(Dims) == 3 && sizeof...(N) > 0)
  INGOT_DETAIL_TAGGED constexpr tensor(const T (&... planes)[N][M]) {
    static_assert((is_shape<sizeof...(N), N, M> && ...),
                  "ingot: the count of elements differs from the shape");
    fill_from(planes...);
  }
  template <std::size_t... N, std::size_t... M, std::size_t... L>
    requires(sizeof...(Dims) == 4 && sizeof...(N) > 0)
  INGOT_DETAIL_TAGGED constexpr tensor(const T (&... blocks)[N][M][L]) {
    static_assert((is_shape<sizeof...(N), N, M, L> && ...),
                  "ingot: the count of elements differs from the shape");
    fill_from(blocks...);
  }

  /// Evaluates an expression, converting its elements to `T`.
  template <expression X>
    requires(!std::same_as<detail::bare<X>, tensor>)
  INGOT_DETAIL_TAGGED INGOT_DETAIL_JOINED constexpr tensor(X&& value) {
    become(std::forward<X>(value));
  }

  INGOT_DETAIL_TAGGED constexpr tensor(const tensor& other) : detail::typed<T, Dims...>() {
    become(other);
  }
  INGOT_DETAIL_TAGGED constexpr tensor(tensor&& other) noexcept : trace_(other.trace_) {
    if (!INGOT_DETAIL_CAPTURING) storage_ = std::move(other.storage_);
  }
  INGOT_DETAIL_TAGGED constexpr ~tensor() {}

  INGOT_DETAIL_TAGGED constexpr tensor& operator=(const tensor& other) {
    return become(other), *this;
  }
  /// Copies too, so that `data()` stays valid, unless the elements would have to move anyway.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): a copy may be owed to an expression
  INGOT_DETAIL_TAGGED constexpr tensor& operator=(tensor&& other) {
    if constexpr (requires { storage_.block; })
      if (!INGOT_DETAIL_CAPTURING && storage_.block.size() < other.size() * std::int64_t{sizeof(T)})
        return storage_ = std::move(other.storage_), *this;
    return become(other), *this;
  }
  /// Evaluates an expression, which may read this tensor, or fills the tensor with a number.
  template <detail::operand X>
    requires(!std::same_as<detail::bare<X>, tensor>)
  INGOT_DETAIL_TAGGED INGOT_DETAIL_JOINED constexpr auto& operator=(X&& value) {
    return become(std::forward<X>(value)), *this;
  }

  /// The number of elements.
  INGOT_DETAIL_TAGGED constexpr std::int64_t size() const { return storage_.shape.count(); }
  /// The extent of one axis.
  INGOT_DETAIL_TAGGED constexpr std::int64_t size(int axis) const {
    return storage_.shape.along(axis);
  }

  /// The elements, contiguous and row-major.
  INGOT_DETAIL_TAGGED const T* data() const { return storage_.data(); }
  INGOT_DETAIL_TAGGED T* data() { return storage_.writable(); }

  /// One element, unchecked.
  INGOT_DETAIL_TAGGED const T& operator()(std::integral auto... index) const {
    return data()[storage_.shape.offset(index...)];
  }
  INGOT_DETAIL_TAGGED T& operator()(std::integral auto... index) {
    return data()[storage_.shape.offset(index...)];
  }

  /// One element; throws if an index is out of range.
  INGOT_DETAIL_TAGGED const T& at(std::integral auto... index) const {
    return storage_.shape.check(index...), (*this)(index...);
  }
  INGOT_DETAIL_TAGGED T& at(std::integral auto... index) {
    return storage_.shape.check(index...), (*this)(index...);
  }

  /// The value at `i` along axis 0. A negative `i` counts from the end.
  template <detail::op_input Index>
  INGOT_DETAIL_TAGGED constexpr auto operator[](const Index& i) const {
    return detail::subscripted(*this, i);
  }

  /// Sets the run-time dims. The leading elements in memory are kept, and new ones are zero.
  template <detail::extent... Given>
  INGOT_DETAIL_TAGGED void resize(detail::sized<Given>... given) {
    const sizes wanted = sizes::of_dims(given...);
    const std::int64_t kept = detail::lesser(size(), wanted.count());
    const T* old = storage_.data();
    detail::shared_memory fresh;
    T* out = storage_.reserve(wanted.values, fresh);
    for (std::int64_t i = out == old ? kept : 0; i < wanted.count(); ++i)
      out[i] = i < kept ? old[i] : T{};
    storage_.commit(wanted.values, fresh);
  }

 private:
  friend detail::access;
  detail::trace_handle trace_;
  ingot_storage storage_{};

  template <std::size_t... N>
  static constexpr bool is_shape = std::same_as<shape<static_cast<std::int64_t>(N)...>, shape_type>;

  /// A stand-in inside a body; at run time, with no node, a tensor that is yet to be written.
  INGOT_DETAIL_TAGGED constexpr tensor(detail::access, detail::trace_node* value) {
    if (INGOT_DETAIL_CAPTURING) trace_.reset(value);
  }

  template <class X>
  INGOT_DETAIL_TAGGED INGOT_DETAIL_JOINED constexpr void become(X&& value) {
    if constexpr (detail::assignable<shape_type, X>()) {
      if (!INGOT_DETAIL_CAPTURING) return detail::assign(*this, std::forward<X>(value));
      if constexpr (std::is_base_of_v<detail::typed<T, Dims...>, detail::bare<X>>)
        if (!trace_.node) return trace_.reset(detail::initialised<tensor>(detail::node_of(value)));
      trace_.reset(detail::assigned<tensor>(trace_.node, detail::node_of(value), &trace_.node));
    }
  }

  template <class Part>
  INGOT_DETAIL_TAGGED constexpr void append(const Part& part, T*& out) {
    if constexpr (std::is_array_v<Part>) {
      for (const auto& inner : part) append(inner, out);
    } else if (INGOT_DETAIL_CAPTURING) {
      trace_.reset(record(detail::operation_of<detail::origin::element, T, shape<>>,
                          detail::node_of(part), trace_.node));
    } else {
      *out++ = part;
    }
  }

  template <class... Part>
  INGOT_DETAIL_TAGGED constexpr void fill_from(const Part&... parts) {
    T* out = nullptr;
    if (!INGOT_DETAIL_CAPTURING) detail::assign(*this, 0), out = data();
    (append(parts, out), ...);
    if (INGOT_DETAIL_CAPTURING)
      trace_.reset(
          record(detail::operation_of<detail::origin::literal, T, shape_type>, trace_.node));
  }
};

template <class T, detail::extent... Dims>
tensor(const detail::typed<T, Dims...>&) -> tensor<T, Dims...>;
// Without these, g++ 16 finds a class derived from `tensor`, such as `nn::buffer`, ambiguous.
template <class T, detail::extent... Dims>
tensor(const tensor<T, Dims...>&) -> tensor<T, Dims...>;
template <class T, detail::extent... Dims>
tensor(tensor<T, Dims...>&&) -> tensor<T, Dims...>;

namespace detail {

/// The tensor that holds the value of an expression.
template <class X>
using tensor_for = typename shape_facts<shape_of<X>>::template spell<tensor, dtype_of<X>>;

}  // namespace detail
}  // namespace ingot
