// Visiting the tensors of a model.
#pragma once

#include <ingot/function/parameters.hpp>

#include <boost/pfr/core_name.hpp>

#include <string>
#include <string_view>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

template <class X>
concept is_trainable = expression<X> && is_float(element_type_of<X>);

template <class Fn, class X>
void visit_named(Fn& fn, X& x, std::string& path);

template <class Fn, class X>
void visit_child(Fn& fn, X& child, std::string& path, std::string_view name) {
  const std::size_t length = path.size();
  path.append(length ? "." : "").append(name);
  visit_named(fn, child, path);
  path.resize(length);
}

template <class Fn, class X>
void visit_named(Fn& fn, X& x, std::string& path) {
  if constexpr (is_stored<X>) {
    fn(std::string_view(path), x);
  } else if constexpr (is_std_array<bare<X>>) {
    for (std::size_t i = 0; i < x.size(); ++i) visit_child(fn, x[i], path, std::to_string(i));
  } else if constexpr (nested<X>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      if constexpr (tuple_like<X>) (visit_child(fn, field<I>(x), path, std::to_string(I)), ...);
      else (visit_child(fn, field<I>(x), path, boost::pfr::get_name<I, bare<X>>()), ...);
    }(field_indices<X>());
  }
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Calls `fn(name, tensor)` on each tensor, with PyTorch's dotted names.
template <class Fn, class Model>
void for_each_tensor(Fn&& fn, Model&& model) {
  std::string path;
  if constexpr (detail::is_valid_argument<Model>()) detail::visit_named(fn, model, path);
}

/// Calls `fn` on each floating-point tensor of the model, and on the same one of each of `others`.
template <class Fn, class Model, class... Others>
constexpr void for_each_parameter(Fn&& fn, Model&& model, Others&&... others) {
  if constexpr (detail::is_valid_argument<Model>())
    detail::for_each_leaf(
        [&]<class Leaf>(Leaf& leaf, auto&... rest) {
          if constexpr (detail::is_trainable<Leaf>) fn(leaf, rest...);
        },
        model, others...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
