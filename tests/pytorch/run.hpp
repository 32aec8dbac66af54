// Calls a body through the public API, on arrays whose types are known only at run time.
#pragma once

#include <doctest/doctest.h>

#include <ingot/eigen.hpp>

#include "pytorch/check.hpp"
#include "pytorch/names.hpp"

namespace pytorch {

/// In place of a backend: the body runs outside any function.
struct eager {};

template <class T>
const char* name_of() {
  return dtype_names[static_cast<int>(ingot::detail::dtype_v<T>)];
}

template <class Tensor, int Axis = 0, class... Sized>
Tensor with_sizes(const array& from, Sized... sized) {
  constexpr auto shape = ingot::detail::extents_in<Tensor>;
  if constexpr (Axis == shape.rank) return Tensor(sized...);
  else if constexpr (shape.axis[Axis].is_fixed())
    return with_sizes<Tensor, Axis + 1>(from, sized...);
  else
    return with_sizes<Tensor, Axis + 1>(
        from, sized..., ingot::detail::sized<shape.axis[Axis]>{from.sizes.at(Axis)});
}

template <class X>
inline constexpr bool is_fixed = ingot::detail::shape_facts<ingot::shape_of<X>>::fixed;

template <class Tensor>
Tensor to_tensor(array& from) {
  using T = typename Tensor::value_type;
  using exact = std::conditional_t<std::is_integral_v<T>, i64, double>;
  auto result = with_sizes<Tensor>(from);
  from.fixed = is_fixed<Tensor>;
  // A cotangent has the type of ingot's result, so a wrong size is reported when that is compared.
  for (i64 i = 0; i < result.size() && i < std::ssize(from.values); ++i)
    result.data()[i] = static_cast<T>(static_cast<exact>(from.values[i]));
  return result;
}

template <class Tensor>
void append(arrays& to, const Tensor& x) {
  array& added = to.emplace_back();
  added.dtype = name_of<typename Tensor::value_type>();
  added.fixed = is_fixed<Tensor>;
  for (int axis = 0; axis < ingot::shape_of<Tensor>::rank; ++axis)
    added.sizes.push_back(x.size(axis));
  for (i64 i = 0; i < x.size(); ++i) added.values.push_back(static_cast<long double>(x.data()[i]));
}

template <class... Tensor, std::size_t... I>
arrays to_arrays(const std::tuple<Tensor...>& results, std::index_sequence<I...>) {
  arrays all;
  (append(all, std::get<I>(results)), ...);
  return all;
}

template <class Backend, class Body, class... Tensor>
auto call(const Tensor&... x) {
  if constexpr (std::same_as<Backend, eager>) return Body{}(x...);
  else return ingot::prepare(Backend{}, ingot::function{Body{}}, x...)(x...);
}

template <class Body, class... Tensor>
ingot::detail::graph graph_of() {
  using namespace ingot::detail;
  return borrow_snug<source_of<decltype(capture_for<definition<Body>, const Tensor&...>())>>();
}

template <class Backend, class Body, class... Tensor>
arrays run(arrays& inputs) {
  const auto results = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return call<Backend, Body>(to_tensor<Tensor>(inputs.at(I))...);
  }(std::index_sequence_for<Tensor...>{});
  return to_arrays(results, std::make_index_sequence<std::tuple_size_v<decltype(results)>>{});
}

}  // namespace pytorch
