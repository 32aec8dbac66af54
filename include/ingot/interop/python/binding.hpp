// One pass of an op as Python sees it: the types of its tensors, and a call on Python's arrays.
#pragma once

// Python's header must come before the standard ones.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <ingot/interop/dlpack_type.hpp>
#include <ingot/interop/foreign.hpp>
#include <ingot/interop/python/passes.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A size from `first_symbol` up is a term of the graph.
struct port_type {
  dtype element;
  tuple sizes;
};

constexpr list<port_type> port_types(const graph& g) {
  list<port_type> result;
  for (const port& p : g.ports) result.push({element_of(p.type), g.shape_of_type(p.type)});
  return result;
}

inline nanobind::list describe(std::span<const port_type> ports) {
  nanobind::list result;
  for (const port_type& p : ports) {
    nanobind::list sizes;
    for (int i = 0; i < p.sizes.size; ++i) sizes.append(p.sizes.at[i]);
    result.append(nanobind::make_tuple(name_of(p.element), sizes));
  }
  return result;
}

inline nanobind::list describe(constants<size_term> terms) {
  constexpr const char* kinds[] = {"variable", "sum", "product", "quotient", "least", "most"};
  nanobind::list result;
  for (const size_term& t : terms)
    result.append(nanobind::make_tuple(kinds[static_cast<int>(t.is)], t.a, t.b, t.name,
                                       t.range.high < unlimited ? t.range.high : 0));
  return result;
}

/// A buffer or a DLPack capsule. Holding it keeps the elements alive. It is hidden as nanobind is.
class INGOT_DETAIL_HIDDEN python_array {
  nanobind::ndarray<nanobind::ro> held_;

 public:
  /// The caller has made the checks that name an argument; these only keep memory safe.
  template <class X>
  X take(nanobind::handle given) {
    if constexpr (number<X>) {
      return nanobind::cast<X>(given);
    } else {
      const array_layout layout = hold(given, element_type_of<X>, rank_of<X>);
      return view_of<X>("ingot::export_op",
                        static_cast<dtype_of<X>*>(const_cast<void*>(held_.data())), layout);
    }
  }

 private:
  array_layout hold(nanobind::handle given, dtype type, int rank) {
    if (!nanobind::try_cast(given, held_, false) ||
        held_.device_type() != nanobind::device::cpu::value || held_.dtype().lanes != 1 ||
        held_.dtype().code != dlpack_code(type) || held_.dtype().bits != 8 * size_of(type) ||
        held_.ndim() != static_cast<std::size_t>(rank))
      fail("ingot::export_op: expected a %s array of rank %d in the CPU's memory", name_of(type),
           rank);
    return array_layout::of(rank, held_.shape_ptr(), held_.stride_ptr());
  }
};

template <class Function, class... Input, class... Output>
void run_pass(const nanobind::list& given, flat_pass<Function, Input...>,
              std::type_identity<std::tuple<Output...>>) {
  constexpr std::size_t count = sizeof...(Input) + sizeof...(Output);
  if (given.size() != count) fail("ingot::export_op: expected %zu inputs and outputs", count);
  python_array held[count];
  std::size_t next = 0;
  const auto take = [&]<class X>(std::type_identity<X>) {
    const std::size_t i = next++;
    return held[i].template take<X>(given[i]);
  };
  const std::tuple<Input...> inputs{take(std::type_identity<Input>{})...};
  std::tuple<view_for<dtype_of<Output>, shape_of<Output>, false>...> outputs{
      take(std::type_identity<view_for<dtype_of<Output>, shape_of<Output>, false>>{})...};
  const nanobind::gil_scoped_release unlocked;
  std::apply([&](const Input&... x) { Function{}.into(outputs, x...); }, inputs);
}

/// The arguments of `Pass` in op.py.
template <class Function, class... Input>
  requires(!is_mistake<typename flat_pass<Function, Input...>::captured>)
nanobind::object bind_pass(std::type_identity<flat_pass<Function, Input...>>) {
  using pass = flat_pass<Function, Input...>;
  using result = typename pass::captured::result;
  static constexpr const auto& kept = source_of<typename pass::captured>::value;
  static constexpr exact_array<port_type, kept.ports.size> ports{port_types(kept.borrow()).data};
  static constexpr exact_array<size_term, kept.sizes.size> terms{kept.sizes.data};
  return nanobind::make_tuple(describe(std::span(ports.data).first(sizeof...(Input))),
                              describe(std::span(ports.data).last(std::tuple_size_v<result>)),
                              describe(terms),
                              nanobind::cpp_function([](const nanobind::list& given) {
                                run_pass(given, pass{}, std::type_identity<result>{});
                              }));
}

/// For `void`, or a pass with a mistake that the user has been told of.
template <class Pass>
nanobind::object bind_pass(std::type_identity<Pass>) {
  return nanobind::none();
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
