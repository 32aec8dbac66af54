// Exchange through DLPack, in both directions and without copies.
#pragma once

#include <ingot/interop/dlpack_type.hpp>
#include <ingot/interop/foreign.hpp>

#include <dlpack/dlpack.h>

#include <memory>

#if !defined(DLPACK_MAJOR_VERSION) || DLPACK_MAJOR_VERSION != 1
#error "<ingot/dlpack.hpp> needs DLPack 1.x"
#endif

namespace ingot {
namespace detail {

/// DLPack's struct with a version and flags, or its older one.
template <class X>
concept managed_dlpack =
    std::same_as<X, DLManagedTensorVersioned> || std::same_as<X, DLManagedTensor>;

struct dlpack_deleter {
  template <managed_dlpack Managed>
  INGOT_DETAIL_TAGGED void operator()(Managed* managed) const {
    if (managed->deleter) managed->deleter(managed);
  }
};

}  // namespace detail

/// Owns a DLPack tensor, and calls its deleter. `release()` hands it to another library.
template <detail::managed_dlpack Managed = DLManagedTensorVersioned>
using dlpack_ptr = std::unique_ptr<Managed, detail::dlpack_deleter>;

namespace detail::inline INGOT_DETAIL_ABI {

/// One allocation holds the struct, its sizes and strides, and what keeps the elements alive.
template <class Managed, class Owner>
struct dlpack_export {
  Owner owner;
  array_layout layout{};
  Managed managed{};

  template <class X>
  dlpack_ptr<Managed> describe(const X& x, bool read_only) {
    constexpr dtype type = dtype_v<dtype_of<X>>;
    layout = layout_of(x);
    managed.dl_tensor = {
        .data = const_cast<dtype_of<X>*>(x.data()),
        .device = {kDLCPU, 0},
        .ndim = layout.rank,
        .dtype = {dlpack_code(type), static_cast<std::uint8_t>(8 * size_of(type)), 1},
        .shape = layout.sizes,
        .strides = layout.strides,
        .byte_offset = 0};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { delete static_cast<dlpack_export*>(self->manager_ctx); };
    if constexpr (std::same_as<Managed, DLManagedTensorVersioned>) {
      managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
      managed.flags = read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
    }
    return dlpack_ptr<Managed>(&managed);
  }
};

/// The older struct has no flag for elements that must not be written.
template <class Managed, class View>
concept can_describe = is_writable<View> || std::same_as<Managed, DLManagedTensorVersioned>;

/// Returns the first element.
inline void* checked_elements(const DLTensor& given, dtype type, int rank) {
  if (given.device.device_type != kDLCPU && given.device.device_type != kDLCUDAHost &&
      given.device.device_type != kDLROCMHost)
    fail("ingot::from_dlpack: the tensor is on a device of type %d, not in the CPU's memory",
         static_cast<int>(given.device.device_type));
  if (const DLDataType& t = given.dtype;
      t.code != dlpack_code(type) || t.bits != 8 * size_of(type) || t.lanes != 1) {
    constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
    fail("ingot::from_dlpack: the view has %s elements, but the tensor has %s%d%s", name_of(type),
         t.code < std::size(kinds) ? kinds[t.code] : "float", t.bits,
         t.lanes == 1 ? "" : " vectors");
  }
  if (given.ndim != rank)
    fail("ingot::from_dlpack: the view has rank %d, but the tensor has rank %d", rank, given.ndim);
  if (rank > 0 && !given.shape) fail("ingot::from_dlpack: the tensor's shape is a null pointer");
  return given.data ? static_cast<char*>(given.data) + given.byte_offset : nullptr;
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Gives a tensor away: its elements live until the deleter is called.
template <detail::managed_dlpack Managed = DLManagedTensorVersioned, class T,
          detail::extent... Dims>
dlpack_ptr<Managed> to_dlpack(tensor<T, Dims...>&& x) {
  x.data();  // Throws if it was moved from; an expression that holds the elements gets a copy.
  auto* held = new detail::dlpack_export<Managed, tensor<T, Dims...>>{std::move(x)};
  return held->describe(held->owner, false);
}

/// Lends a view's elements. `owner` is kept until the deleter is called; with none, the caller
/// keeps the elements alive until then.
template <detail::managed_dlpack Managed = DLManagedTensorVersioned, detail::is_view View>
  requires detail::can_describe<Managed, View>
dlpack_ptr<Managed> to_dlpack(const View& x, std::shared_ptr<const void> owner = {}) {
  auto* held = new detail::dlpack_export<Managed, std::shared_ptr<const void>>{std::move(owner)};
  return held->describe(x, !detail::is_writable<View>);
}

/// A `view` or `strided_view` of a DLPack tensor's elements. Throws unless they fit that type.
template <detail::is_view View>
View from_dlpack(const DLTensor& given) {
  constexpr int rank = detail::rank_of<View>;
  void* first = detail::checked_elements(given, detail::dtype_v<dtype_of<View>>, rank);
  return detail::view_of<View>("ingot::from_dlpack", static_cast<dtype_of<View>*>(first),
                               detail::array_layout::of(rank, given.shape, given.strides));
}

/// The same, valid while `owner` holds the tensor. It also checks the version and the flags.
template <detail::is_view View, detail::managed_dlpack Managed>
View from_dlpack(const dlpack_ptr<Managed>& owner) {
  if (!owner) detail::fail("ingot::from_dlpack: the pointer is null");
  if constexpr (std::same_as<Managed, DLManagedTensorVersioned>) {
    if (owner->version.major != DLPACK_MAJOR_VERSION)
      detail::fail("ingot::from_dlpack: the tensor is of DLPack %u, not 1", owner->version.major);
    if (detail::is_writable<View> && (owner->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0)
      detail::fail("ingot::from_dlpack: the tensor is read-only; ask for a view of const elements");
  }
  return from_dlpack<View>(owner->dl_tensor);
}

/// The view would outlive the elements: keep the `dlpack_ptr` in a variable.
template <detail::is_view View, detail::managed_dlpack Managed>
View from_dlpack(const dlpack_ptr<Managed>&&) = delete;

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
