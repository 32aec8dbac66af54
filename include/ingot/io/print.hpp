// `stream << tensor`.
#pragma once

#include <ingot/ops/format.hpp>
#include <ingot/ops/read.hpp>

#include <ostream>
#include <sstream>

namespace ingot::inline INGOT_DETAIL_ABI {

/// Prints the elements, with the stream's precision and flags.
template <expression X>
  requires(!detail::is_traced<X>)
std::ostream& operator<<(std::ostream& stream, const X& x) {
  const detail::tensor_for<X> value(x);
  std::ostringstream cell;
  cell.flags(stream.flags()), cell.precision(stream.precision()), cell.imbue(stream.getloc());
  const auto spell = [&](auto number) { return cell.str(""), cell << number, cell.str(); };
  detail::printer<dtype_of<X>, decltype(spell)> printer(
      spell, detail::access::storage(value).shape.values, detail::rank_of<X>, value.size());
  return stream << printer.print(value.data());
}

}  // namespace ingot::inline INGOT_DETAIL_ABI
