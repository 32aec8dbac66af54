// What changes about a call when an argument lives on a device.
#pragma once

#include <ingot/function/capture.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The backend of a call that names none: that of the first tensor on a device, or else the CPU.
inline cpu backend_for() { return {}; }
template <class First, class... Rest>
auto backend_for(const First& first, const Rest&... rest) {
  if constexpr (on_device<First>) return first.ingot_backend();
  else return backend_for(rest...);
}

/// Otherwise an image is downloaded. A check and a fallback need the elements on the host.
template <class Definition, class Instance>
concept keeps_images = Instance::takes_images && !Definition::template has<option_kind::checked> &&
                       !Definition::template has<option_kind::fallback>;

template <class Result, class Image>
struct placed_like {
  using type = typename Image::template ingot_like<Result>;
};
template <template <class...> class Group, class... X, class Image>
struct placed_like<Group<X...>, Image> {
  using type = Group<typename placed_like<X, Image>::type...>;
};
template <class X, std::size_t N, class Image>
struct placed_like<std::array<X, N>, Image> {
  using type = std::array<typename placed_like<X, Image>::type, N>;
};

/// Results stay on the device of the first argument that is on one, if they can.
template <class Result, bool KeepsImages, class First = void, class... Rest>
auto placed_result() {
  if constexpr (!KeepsImages || std::is_void_v<First>) return std::type_identity<Result>{};
  else if constexpr (on_device<First>) return placed_like<Result, bare<First>>{};
  else return placed_result<Result, true, Rest...>();
}

template <class Result, bool KeepsImages, class... Argument>
using returned_as = typename decltype(placed_result<Result, KeepsImages, Argument...>())::type;

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
