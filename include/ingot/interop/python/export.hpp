// `export_op`: adds a function to a Python module.
#pragma once

#include <ingot/interop/python/binding.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// A tensor or a C++ number.
template <class X>
concept op_parameter = std::is_arithmetic_v<X> || is_view<passed_as<X>>;

template <class X>
inline constexpr const char* python_kind = expression<X>                 ? "Tensor"
                                           : std::same_as<X, bool>       ? "bool"
                                           : std::is_floating_point_v<X> ? "float"
                                                                         : "int";

/// The Python half of an op, as a submodule of `scope`. Each of its files is also a raw string
/// literal of C++, which starts inside the docstring.
inline nanobind::object python_runtime(nanobind::module_& scope) {
  constexpr const char* sources[] = {"\"\"\""
#include <ingot/interop/python/signature.py>
                                     ,
                                     "\"\"\""
#include <ingot/interop/python/torch_op.py>
                                     ,
                                     "\"\"\""
#include <ingot/interop/python/torch_rules.py>
                                     ,
                                     "\"\"\""
#include <ingot/interop/python/tensorflow_op.py>
                                     ,
                                     "\"\"\""
#include <ingot/interop/python/import_hook.py>
                                     ,
                                     "\"\"\""
#include <ingot/interop/python/op.py>
  };
  nanobind::module_ runtime = scope.def_submodule("_ingot");
  if (!nanobind::hasattr(runtime, "export"))
    for (const char* source : sources)
      nanobind::module_::import_("builtins").attr("exec")(source, runtime.attr("__dict__"));
  return runtime;
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Makes `f` the op `scope.name`, whose parameters have these types and names. Exporting to the
/// same name again adds a signature, such as one for `double`.
template <detail::op_parameter... Parameter, class Body, class... Option, std::size_t Names>
void export_op(nanobind::module_& scope, const char* name, const function<Body, Option...>&,
               const char* const (&parameters)[Names]) {
  using callee = function<Body, Option...>;
  constexpr bool named = Names == sizeof...(Parameter) && (expression<Parameter> || ...);
  constexpr bool stateless = std::default_initializable<callee>;
  static_assert(
      named,
      "ingot::export_op: give a type and a name for each parameter, at least one of them a tensor");
  static_assert(stateless,
                "ingot::export_op: the function cannot have captures; pass them as arguments");
  if constexpr (named && stateless) {
    using captured = typename detail::flat_pass<callee, detail::passed_as<Parameter>...>::captured;
    if constexpr (!detail::is_mistake<captured>) {
      constexpr int results = detail::leaf_count<typename captured::result>;
      static_assert(results > 0, "ingot::export_op: the function must return at least one tensor");
      if constexpr (results > 0) {
        using passes = detail::op_passes<callee, detail::passed_as<Parameter>...>;
        nanobind::list names;
        for (const char* each : parameters) names.append(each);
        detail::python_runtime(scope).attr("export")(
            scope, name, names, nanobind::make_tuple(detail::python_kind<Parameter>...), results,
            detail::bind_pass(std::type_identity<typename passes::forward>{}),
            detail::bind_pass(std::type_identity<typename passes::backward>{}));
      }
    }
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
