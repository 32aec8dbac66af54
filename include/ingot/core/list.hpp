// A growable array that is cheap in constant evaluation.
#pragma once

#include <ingot/core/error.hpp>

namespace ingot::detail {

/// For `T` that is cheap to make and to copy. Hot loops index `data` directly, since compilers
/// charge for every call.
template <class T>
class list {
 public:
  T* data = nullptr;
  int size = 0;

  constexpr list() = default;
  /// `count` zeroed elements.
  constexpr explicit list(int count)
      : data(count > 0 ? new T[static_cast<unsigned>(count)]() : nullptr),
        size(count),
        capacity_(count) {}
  /// Borrows elements that outlive it, and copies them when it first grows.
  constexpr list(const T* elements, int count) : data(const_cast<T*>(elements)), size(count) {}
  constexpr list(list&& other) noexcept
      : data(other.data), size(other.size), capacity_(other.capacity_) {
    other.capacity_ = 0;
  }
  constexpr list& operator=(list&& other) noexcept {
    if (capacity_) delete[] data;
    data = other.data, size = other.size, capacity_ = other.capacity_;
    other.capacity_ = 0;
    return *this;
  }
  constexpr ~list() {
    if (capacity_) delete[] data;
  }

  constexpr list borrow() const { return {data, size}; }
  constexpr T& operator[](int i) { return data[i]; }
  constexpr const T& operator[](int i) const { return data[i]; }
  constexpr T* begin() { return data; }
  constexpr T* end() { return data + size; }
  constexpr const T* begin() const { return data; }
  constexpr const T* end() const { return data + size; }

  /// Returns the position of the new element.
  constexpr int push(T value) {
    if (size >= capacity_) reserve(2 * size + 16);
    data[size] = static_cast<T&&>(value);
    return size++;
  }

  /// Makes borrowed elements its own, so that they can be changed.
  constexpr void own() {
    if (capacity_ == 0) reserve(size + 1);
  }

  /// Appends zeroed elements until there are at least `count`.
  constexpr void grow_to(int count) {
    if (count <= size) return;
    if (count > capacity_) reserve(count + size);
    while (size < count) data[size++] = T{};
  }

 private:
  int capacity_ = 0;  ///< 0 while the elements are borrowed.

  constexpr void reserve(int capacity) {
    T* fresh = new T[static_cast<unsigned>(capacity)];
    for (int i = 0; i < size; ++i) fresh[i] = data[i];
    if (capacity_) delete[] data;
    data = fresh, capacity_ = capacity;
  }
};

}  // namespace ingot::detail
