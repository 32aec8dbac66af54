// Where the elements of a tensor or view are, behind the one interface that evaluation uses.
//
// Reading: `data()`, `shape` and `strides()`. Writing has two steps, so that a failure between them
// loses nothing: `reserve` finds room for a value of some size, and `commit` makes it current.
// Where nothing can fail in between, `claim` does both, in far less code for each type of tensor.
#pragma once

#include <ingot/core/concepts.hpp>
#include <ingot/storage/sizes.hpp>
#include <ingot/storage/watch.hpp>

namespace ingot {

/// A tensor of fixed shape with at most this many bytes keeps them in the object.
inline constexpr std::size_t inline_bytes = 256;

namespace detail {

/// Copying it copies the elements.
template <class T, class Shape>
struct inline_storage {
  static constexpr bool strided = false;
  static constexpr sizes<Shape> shape{};
  T elements[shape.count() > 0 ? shape.count() : 1];

  INGOT_DETAIL_TAGGED const T* data() const { return elements; }
  INGOT_DETAIL_TAGGED static const i64* strides() { return nullptr; }
  INGOT_DETAIL_TAGGED T* writable() { return elements; }
  INGOT_DETAIL_TAGGED T* reserve(const i64*, shared_memory&, int = 0) { return elements; }
  INGOT_DETAIL_TAGGED void commit(const i64*, shared_memory&) {}
  INGOT_DETAIL_TAGGED T* claim(const i64*) { return elements; }
};

/// Copying it shares the elements until the tensor is next written.
template <class T, class Shape>
struct heap_storage {
  static constexpr bool strided = false;
  shared_memory block;
  INGOT_DETAIL_MAY_BE_EMPTY sizes<Shape> shape;

  INGOT_DETAIL_TAGGED constexpr heap_storage() : shape(sizes<Shape>::least()) {}
  INGOT_DETAIL_TAGGED heap_storage(const heap_storage& other)
      : block(other.block), shape(other.shape) {}
  INGOT_DETAIL_TAGGED constexpr heap_storage(heap_storage&& other) noexcept : shape(other.shape) {
    if (!INGOT_DETAIL_CAPTURING) block = std::move(other.block);
  }
  INGOT_DETAIL_TAGGED heap_storage& operator=(heap_storage&& other) noexcept {
    return block = std::move(other.block), shape = other.shape, *this;
  }
  INGOT_DETAIL_TAGGED constexpr ~heap_storage() {}

  INGOT_DETAIL_TAGGED const T* data() const {
    if (!block.data()) fail("ingot: the tensor was moved from; assign to it before using it");
    return reinterpret_cast<const T*>(block.data());
  }
  INGOT_DETAIL_TAGGED static const i64* strides() { return nullptr; }
  INGOT_DETAIL_TAGGED T* writable() {
    block.make_writable(shape.count() * bytes_each, 0);
    return const_cast<T*>(data());
  }

  INGOT_DETAIL_TAGGED T* reserve(const i64* wanted, shared_memory& fresh, int expiring = 0) {
    const i64 bytes = sizes<Shape>::of_axes(wanted).count() * bytes_each;
    if (bytes <= block.size()) {
      block.make_writable(shape.count() * bytes_each, expiring);
      return reinterpret_cast<T*>(block.data());
    }
    fresh = shared_memory(bytes > reserved_bytes ? bytes : reserved_bytes);
    return reinterpret_cast<T*>(fresh.data());
  }
  INGOT_DETAIL_TAGGED void commit(const i64* wanted, shared_memory& fresh) {
    if (fresh.data()) block = std::move(fresh);
    shape = sizes<Shape>::of_axes(wanted);
  }
  INGOT_DETAIL_TAGGED T* claim(const i64* wanted, int expiring = 0) {
    const auto next = sizes<Shape>::of_axes(wanted);
    char* bytes = block.claim(next.count() * bytes_each, shape.count() * bytes_each, reserved_bytes,
                              expiring);
    return shape = next, reinterpret_cast<T*>(bytes);
  }

 private:
  static constexpr i64 bytes_each = sizeof(T);
  /// Bounded dims get room for their bounds at once, up to 1 GiB, so resizing never allocates.
  static constexpr i64 reserved_bytes = shape_facts<Shape>::capacity <= (i64{1} << 30) / bytes_each
                                            ? shape_facts<Shape>::capacity * bytes_each
                                            : 0;
};

template <class T, class Shape>
using owned_storage =
    std::conditional_t<shape_facts<Shape>::fixed && shape_facts<Shape>::capacity <=
                                                        static_cast<i64>(inline_bytes / sizeof(T)),
                       inline_storage<T, Shape>, heap_storage<T, Shape>>;

template <int Rank>
struct stride_array {
  i64 values[Rank > 0 ? Rank : 1];
};
struct no_strides {
  static constexpr const i64* values = nullptr;
};

/// The caller's memory. `T` may be const.
template <class T, class Shape, bool Strided>
struct borrowed_storage {
  static constexpr bool strided = Strided;
  static constexpr element_layout layout{sizeof(T), Shape::rank, -1};
  T* pointer;
  INGOT_DETAIL_MAY_BE_EMPTY sizes<Shape> shape;
  INGOT_DETAIL_MAY_BE_EMPTY std::conditional_t<Strided, stride_array<Shape::rank>, no_strides>
      steps;

  INGOT_DETAIL_TAGGED const T* data() const { return pointer; }
  INGOT_DETAIL_TAGGED const i64* strides() const { return steps.values; }
  INGOT_DETAIL_TAGGED T* writable() const {
    if constexpr (Strided)
      for (int i = 0; i < Shape::rank; ++i)
        if (steps.values[i] == 0 && shape.values[i] > 1 && shape.count() > 0)
          fail("ingot: cannot write to a view whose stride along axis %d is 0", i);
    watched_elements::before_write(layout, argument_of(*this));
    return pointer;
  }

  INGOT_DETAIL_TAGGED T* reserve(const i64* wanted, shared_memory&, int = 0) const {
    if constexpr (!sizes<Shape>::fixed)
      for (int i = 0; i < Shape::rank; ++i)
        if (wanted[i] != shape.values[i])
          fail("ingot: dim \"%s\" is %lld in the value but %lld in the view that is to hold it",
               extents_of<Shape>.axis[i].name, 0LL + wanted[i], 0LL + shape.values[i]);
    return writable();
  }
  INGOT_DETAIL_TAGGED void commit(const i64*, shared_memory&) const {}
  INGOT_DETAIL_TAGGED T* claim(const i64* wanted) const {
    shared_memory none;
    return reserve(wanted, none);
  }
};

/// A tensor or a view: something whose elements are already in memory.
template <class X>
concept is_stored = requires { typename bare<X>::ingot_storage; };

template <class X>
using storage_of = typename bare<X>::ingot_storage;

template <class X>
concept is_view = is_stored<X> && requires(storage_of<X> s) { s.pointer; };

template <class X>
concept is_tensor = is_stored<X> && !is_view<X>;

/// Whether writing to an object of type `X`, with its constness, changes elements.
template <class X>
concept is_writable = (is_tensor<X> && !std::is_const_v<std::remove_reference_t<X>>) ||
                      (is_view<X> && requires(storage_of<X> s) { *s.pointer = {}; });

}  // namespace detail
}  // namespace ingot
