// One call of a compiled function: hands it the caller's memory, and delivers the results.
#pragma once

#include <ingot/function/backward.hpp>
#include <ingot/function/devices.hpp>
#include <ingot/storage/program.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class Parameter>
inline constexpr int inputs_of = leaf_count<bare<typename Parameter::stand_in>>;

/// Whether an argument can be passed where a program was prepared for `Parameter`.
template <class Parameter, class Argument>
constexpr bool accepts() {
  using wanted = bare<typename Parameter::stand_in>;
  if constexpr (!is_traced<wanted>) return std::same_as<wanted, bare<Argument>>;
  else if constexpr (number<Argument>)
    return rank_of<wanted> == 0 &&
           category(dtype_v<bare<Argument>>) <= category(element_type_of<wanted>);
  else if constexpr (!expression<Argument>) return false;
  else
    return std::same_as<dtype_of<wanted>, dtype_of<Argument>> &&
           matches(extents_in<wanted>, extents_in<Argument>);
}

/// The argument itself if its elements are in memory that the graph can read; else a tensor of
/// them.
template <class Parameter, bool KeepsImages, class Argument>
INGOT_DETAIL_INLINE decltype(auto) in_memory(Argument&& argument) {
  using wanted = bare<typename Parameter::stand_in>;
  if constexpr (is_frozen<bare<Argument>>) return *argument.value;
  else if constexpr (!is_traced<wanted> ||
                     (KeepsImages && on_device<Argument> && !Parameter::strided))
    return (argument);
  else if constexpr (!is_stored<Argument>)
    return tensor_for<wanted>(std::forward<Argument>(argument));
  else if constexpr (storage_of<Argument>::strided && !Parameter::strided)
    return tensor_for<wanted>(argument);
  else return (argument);
}

template <class Leaf>
INGOT_DETAIL_INLINE void bind_leaf(argument* arguments, const port_info* ports, int input,
                                   Leaf& leaf) {
  if constexpr (is_writable<Leaf>)
    if (ports && ports[input].use.written >= 0) access::storage(leaf).writable();
  arguments[input] = argument_of(access::storage(leaf));
}

/// A model has many tensors of a few types, so this is compiled once for each type.
template <class Leaf>
INGOT_DETAIL_NOINLINE void bind_member(argument* arguments, const port_info* ports, int input,
                                       Leaf& leaf) {
  bind_leaf(arguments, ports, input, leaf);
}

/// Describes each leaf of an argument, from input `First` on. Nothing is written through a const
/// one.
template <int First, class X>
INGOT_DETAIL_INLINE void bind_leaves(argument* arguments, const port_info* ports, X& x) {
  int input = First;
  for_each_leaf(
      [&](auto& leaf) {
        if constexpr (leaf_count<bare<X>> > 2) bind_member(arguments, ports, input++, leaf);
        else bind_leaf(arguments, ports, input++, leaf);
      },
      x);
}

template <class Result, class Out, bool KeepsImages>
constexpr bool holds_results() {
  if constexpr (expression<Result>) {
    constexpr bool writable = is_writable<Out> || (KeepsImages && is_device_output<Out>);
    constexpr bool needs_host = is_device_output<Out> && !KeepsImages;
    static_assert(!needs_host,
                  "ingot::into: only OpenCL writes to an image, and not for a checked or fallback "
                  "function; give a tensor");
    static_assert(writable || needs_host,
                  "ingot::into: the output must be a tensor or view that can be written");
    if constexpr (writable) {
      constexpr bool same_type = std::same_as<dtype_of<Result>, dtype_of<Out>>;
      static_assert(same_type, "ingot::into: the output's element type differs from the result's");
      return same_type && assigned_shapes<shape_of<Out>, shape_of<Result>>();
    }
  } else if constexpr (!tuple_like<Out> || leaf_count<bare<Out>> != leaf_count<Result>) {
    static_assert(sizeof(Result) == 0,
                  "ingot::into: give one output for each result, as in std::tie(a, b)");
  } else {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (holds_results<field_t<Result, I>, decltype(field<I>(std::declval<Out&>())),
                            KeepsImages>() &&
              ...);
    }(field_indices<Result>());
  }
  return false;
}

/// Runs an instance whose inputs are bound. A failure leaves `out` as it was.
template <class Instance, class Out>
  requires(expression<Out> || tuple_like<Out>)
INGOT_DETAIL_INLINE void run_into(Instance& instance, Out& out) {
  instance.plan();
  pending_result pending[greater(leaf_count<bare<Out>>, 1)];
  int i = 0;
  for_each_leaf(
      [&](auto& target) { pending[i].reserve(instance, Instance::inputs + i, target), ++i; }, out);
  instance.run();
  i = 0;
  for_each_leaf([&](auto& target) { pending[i++].commit(target); }, out);
}

/// The same, for outputs whose types a `program` has erased.
template <class Instance, int Count>
void run_into(Instance& instance, const erased_outputs<Count>& out) {
  instance.plan();
  pending_result pending[Count + 1];
  for (int i = 0, port = Instance::inputs; i < Count; ++i, ++port) {
    for (int axis = 0; axis < instance.ports[port].rank; ++axis)
      pending[i].sizes[axis] = instance.size_of_result(port, axis);
    instance.arguments()[port] =
        out.each[i].reserve(out.each[i].storage, pending[i].sizes, pending[i].fresh);
  }
  instance.run();
  for (int i = 0; i < Count; ++i)
    out.each[i].commit(out.each[i].storage, pending[i].sizes, pending[i].fresh);
}

/// Calls `fill` on a `Result` whose tensors have no elements yet, and returns it.
template <class Result, class Fill>
INGOT_DETAIL_INLINE auto fresh_result(Fill fill) {
  const auto unwritten = []<class X>(std::type_identity<X>) {
    return access::stand_in<X>(nullptr);
  };
  Result result = build_nested<Result>(unwritten);
  fill(result);
  if constexpr (!std::same_as<Result, std::tuple<>>) return result;
}

/// The first input of parameter `I`.
template <std::size_t I, class... Parameter>
inline constexpr int first_input = [] {
  constexpr int counts[] = {inputs_of<Parameter>..., 0};
  int sum = 0;
  for (std::size_t i = 0; i != I; ++i) sum += counts[i];
  return sum;
}();

template <bool Checked, class Source, class Instance>
constexpr auto choose_instance() {
  if constexpr (Checked) {
    constexpr bool included = requires { sizeof(checked_instance<Source, Instance>); };
    static_assert(included, "ingot: a checked function needs <ingot/eigen.hpp>");
    return std::type_identity<
        std::conditional_t<included, checked_instance<Source, Instance>, Instance>>{};
  } else {
    return std::type_identity<Instance>{};
  }
}

template <class Definition, class Source, class Instance>
using instance_for =
    typename decltype(choose_instance<Definition::template has<option_kind::checked>, Source,
                                      Instance>())::type;

template <class Backend, class Source>
struct unprepared {
  using type = typename backend_traits<Backend>::template instance<Source>;
};
template <class Source>
struct unprepared<cpu, Source> {
  using type = cpu_instance<Source, borrowed_workspace>;
};

/// The instance for a direct call on these tensors.
template <class Definition, class Capture, class... X>
using direct_instance = instance_for<
    Definition, source_of<Capture>,
    typename unprepared<decltype(backend_for(std::declval<X>()...)), source_of<Capture>>::type>;

/// An instance grows with its graph, and a thread's stack may be as small as 64 KiB.
template <class Instance, bool OnStack = sizeof(Instance) <= 8192>
struct room_for_call {
  Instance instance;
  explicit room_for_call(const auto& options) : instance{options} {}
};

template <class Instance>
struct room_for_call<Instance, false> {
  std::unique_ptr<Instance> held;
  Instance& instance = *held;
  explicit room_for_call(const auto& options) : held(new Instance{options}) {}
};

/// A call that was not prepared.
template <class Instance, class Definition, class... Parameter, std::size_t... I, class Out,
          class... X>
void call_once(capture<Definition, Parameter...>, std::index_sequence<I...>, const auto& options,
               const typename Definition::body& body, Out& out, X&&... x) {
  room_for_call<Instance> room{options};
  Instance& instance = room.instance;
  (bind_leaves<first_input<I, Parameter...>>(instance.arguments(), instance.ports, x), ...);
  bind_implicit<source_of<capture<Definition, Parameter...>>>(instance.arguments(), body);
  run_into(instance, out);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
