// `none`: stands for an operand that is left out.
#pragma once

#include <ingot/ops/shapes.hpp>

namespace ingot::detail {

struct none_t {
  constexpr operator i64() const { return open_end; }
};

}  // namespace ingot::detail

namespace ingot {

/// An omitted end of a `slice`, limit of a `clamp`, or gradient in a `backward`.
inline constexpr detail::none_t none{};

}  // namespace ingot
