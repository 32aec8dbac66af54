// Visiting the tensors of a model.
#pragma once

#include <ingot/function/parameters.hpp>

#include <boost/pfr/core_name.hpp>

#include <string>
#include <string_view>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

template <class X>
concept is_trainable =
    expression<X> && is_float(element_type_of<X>) && !requires { X::ingot_buffer; };

/// What may hold tensors. `is_valid_argument` says what is wrong with one that does not.
template <class X>
concept is_model = std::is_class_v<bare<X>> && !expression<X>;

template <class X, std::size_t I>
inline constexpr std::string_view field_name = boost::pfr::get_name<I, X>();

/// A tuple that has the structure of another type may take that one's names.
template <class X>
struct source_of_names : std::type_identity<X> {};
template <class X>
  requires requires { typename X::ingot_names; }
struct source_of_names<X> : std::type_identity<typename X::ingot_names> {};

template <class Fn, class X>
void visit_named(Fn& fn, X& x, std::string& path);

/// Returns the length that the path had.
INGOT_DETAIL_NOINLINE inline std::size_t extend_path(std::string& path, std::string_view name) {
  const std::size_t length = path.size();
  path.append(length ? "." : "").append(name);
  return length;
}

INGOT_DETAIL_NOINLINE inline std::size_t extend_path(std::string& path, std::size_t index) {
  return extend_path(path, std::to_string(index));
}

template <class Fn, class X>
INGOT_DETAIL_NOINLINE void visit_child(Fn& fn, X& child, std::string& path, const auto& name) {
  const std::size_t length = extend_path(path, name);
  visit_named(fn, child, path);
  path.erase(length);
}

/// A struct that turns the paths of its tensors into other names.
template <class X>
concept has_own_keys = requires { X::ingot_key(""); };

template <class Names, class Fn, class X, std::size_t... I>
void visit_fields([[maybe_unused]] Fn& fn, [[maybe_unused]] X& x,
                  [[maybe_unused]] std::string& path, std::index_sequence<I...>) {
  if constexpr (tuple_like<Names>) (visit_child(fn, field<I>(x), path, I), ...);
  else (visit_child(fn, field<I>(x), path, field_name<Names, I>), ...);
}

template <class Fn, class X>
void visit_named(Fn& fn, X& x, std::string& path) {
  if constexpr (is_stored<X>) {
    fn(std::string_view(path), x);
  } else if constexpr (is_std_array<bare<X>>) {
    for (std::size_t i = 0; i < x.size(); ++i) visit_child(fn, x[i], path, i);
  } else if constexpr (nested<X>) {
    using names = typename source_of_names<bare<X>>::type;
    if constexpr (has_own_keys<names>) {
      const auto renamed = [&](std::string_view inner, auto& leaf) {
        visit_child(fn, leaf, path, names::ingot_key(inner));
      };
      std::string inner;
      visit_fields<names>(renamed, x, inner, field_indices<X>());
    } else {
      visit_fields<names>(fn, x, path, field_indices<X>());
    }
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

/// Calls `fn` on each trainable tensor of the model, and on the same one of each of `others`.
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
