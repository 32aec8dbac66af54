// The element types that a layer's weights may have.
#pragma once

#include <ingot/core/dtype.hpp>

namespace ingot::detail {

/// Integers are left out, since a layer has no scale to give them a meaning.
template <class T>
concept layer_element = element<T> && is_float(dtype_v<T>);

}  // namespace ingot::detail
