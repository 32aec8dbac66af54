// `prepare` and `freeze`: a function with its memory allocated and its frozen arguments folded.
#pragma once

#include <ingot/function/check_weights.hpp>
#include <ingot/function/function.hpp>
#include <ingot/function/same_meaning.hpp>

#include <algorithm>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

template <class Backend, class Capture>
class prepared;

template <class Instance>
concept keeps_history = requires(Instance instance) { instance.reset(); };

/// Describes each tensor of a snapshot in turn.
struct frozen_binder {
  argument* arguments;
  frozen_input* origins;
  const std::shared_ptr<const void>& snapshot;
  bool is_borrowed;

  template <class Leaf>
  INGOT_DETAIL_NOINLINE void operator()(const Leaf& leaf) {
    const storage_of<Leaf>& storage = access::storage(leaf);
    *arguments++ = argument_of(storage), *origins = {&snapshot, nullptr};
    if constexpr (requires { storage.block; })
      if (!is_borrowed) origins->owner = &storage.block, storage.block.release_pages_at_end();
    ++origins;
  }
};

/// One thread uses it at a time. A copy shares the frozen values and has a workspace of its own.
template <class Backend, class Definition, class... Parameter>
class prepared<Backend, capture<Definition, Parameter...>> {
  using captured = capture<Definition, Parameter...>;
  using source = source_of<captured>;
  using instance =
      instance_for<Definition, source, typename backend_traits<Backend>::template instance<source>>;
  using result = typename captured::result;

  static constexpr bool images = keeps_images<Definition, instance>;
  static constexpr std::size_t passed = (std::size_t{0} + ... + !Parameter::frozen);

  /// The position among all parameters of the `I`-th one that is passed.
  template <std::size_t I>
  static constexpr std::size_t position = [] {
    constexpr bool frozen[] = {Parameter::frozen..., false};
    std::size_t at = 0;
    for (std::size_t seen = 0; frozen[at] || seen++ != I;) ++at;
    return at;
  }();
  template <std::size_t I>
  static constexpr int passed_before = [] {
    constexpr bool frozen[] = {Parameter::frozen...};
    return static_cast<int>(std::count(frozen, frozen + I, false));
  }();
  template <std::size_t I>
  using parameter = typename nth<static_cast<int>(position<I>), Parameter..., void>::type;

  /// Whether the body writes only to inputs of parameter `I` that this argument lets it change.
  template <std::size_t I, class Argument>
  static constexpr bool is_changeable_enough() {
    using passed_as = decltype(in_memory<parameter<I>, images>(std::declval<Argument>()));
    const port_info* port = instance::ports + first_input<position<I>, Parameter...>;
    for (const bool each : changeable_inputs<Argument>())
      if (port++->use.written >= 0 && !(each && std::is_reference_v<passed_as>)) return false;
    return true;
  }

  template <std::size_t I, class Argument>
  static constexpr bool fits() {
    constexpr bool same = accepts<parameter<I>, Argument>();
    if constexpr (!same)
      static_assert(blames_eigen<Argument>(),
                    "ingot: an argument differs in type or shape from the one that the program was "
                    "prepared with");
    if constexpr (same) {
      constexpr bool changeable = is_changeable_enough<I, Argument>();
      static_assert(changeable,
                    "ingot: the body assigns to an argument, so it cannot be const, a temporary, "
                    "or strided where the program was prepared for contiguous elements");
      return changeable;
    }
    return false;
  }

  /// Parameter `I` as a direct call with these arguments would have it, if the body could tell.
  template <std::size_t I, class... Argument>
  static constexpr auto parameter_as_passed() {
    using own = typename nth<static_cast<int>(I), Parameter...>::type;
    if constexpr (own::frozen || !is_traced<typename own::stand_in>) return own{};
    else if constexpr (!source::value.ports.data[first_input<I, Parameter...>].reassigned)
      return own{};
    else return with_kind_of<own, typename nth<passed_before<I>, Argument...>::type>();
  }

  template <class... Argument, std::size_t... I>
  static constexpr bool keeps_meaning(std::index_sequence<I...>) {
    constexpr bool same =
        means_the_same<captured,
                       capture<Definition, decltype(parameter_as_passed<I, Argument...>())...>>();
    static_assert(
        same,
        "ingot: the body copies an argument and assigns, so it treats a view and a tensor "
        "differently; prepare it with the kind that you pass, or write let(x) for the copy");
    return same;
  }

  template <class... Argument>
  static constexpr bool takes() {
    static_assert(
        sizeof...(Argument) == passed,
        "ingot: pass a program the arguments that it was prepared with, less the frozen ones");
    if constexpr (sizeof...(Argument) != passed) return false;
    else if constexpr (![]<std::size_t... I>(std::index_sequence<I...>) {
                         return (fits<I, Argument>() && ...);
                       }(std::make_index_sequence<passed>{}))
      return false;
    else return keeps_meaning<Argument...>(std::index_sequence_for<Parameter...>{});
  }

  template <class Out, std::size_t... I, class... X>
  INGOT_DETAIL_INLINE void run_compiled(Out& out, std::index_sequence<I...>, X&&... x) {
    instance& own = current();
    (bind_leaves<first_input<position<I>, Parameter...>>(own.arguments(), instance::ports, x), ...);
    bind_implicit<source>(own.arguments(), held_->state.body);
    run_into(own, out);
  }

  /// Argument `I` of the body: the snapshot if it is frozen, and otherwise one of those passed.
  template <std::size_t I, class Passed>
  decltype(auto) argument_at(const Passed& arguments) const {
    using own = typename nth<static_cast<int>(I), Parameter...>::type;
    using value = bare<typename own::stand_in>;
    if constexpr (!own::frozen) return std::get<passed_before<I>>(arguments);
    else if constexpr (!is_traced<value>) return *static_cast<const value*>(snapshots_[I].get());
    else if constexpr (value::weak)
      return item(*static_cast<const tensor_for<value>*>(snapshots_[I].get()));
    else return *static_cast<const tensor_for<value>*>(snapshots_[I].get());
  }

  template <class Out, class Passed, std::size_t... I>
  bool falls_back(Out& out, const Passed& arguments, std::index_sequence<I...>) {
    current();
    const auto is_wanted = [&](const auto&... x) { return held_->state.fallback.predicate(x...); };
    if (!is_wanted(argument_at<I>(arguments)...)) return false;
    run_eagerly(captured{}, held_->state.body, instance::ports, out, argument_at<I>(arguments)...);
    return true;
  }

  template <class Out, std::size_t... I, class... Argument>
  INGOT_DETAIL_INLINE void run(Out& out, std::index_sequence<I...> all, Argument&&... arguments) {
    if constexpr (!images && requires { out.each; }) out.require_on_host();
    if constexpr (Definition::template has<option_kind::fallback>)
      if (falls_back(out, std::tie(arguments...), std::index_sequence_for<Parameter...>{})) return;
    run_compiled(out, all, in_memory<parameter<I>, images>(std::forward<Argument>(arguments))...);
  }

  template <std::size_t... I, class... X>
  bool has_plan_for(std::index_sequence<I...>, const X&... x) const {
    argument given[instance::inputs + 1];
    for (int p = 0; p < instance::inputs; ++p) given[p] = current().arguments()[p];
    (bind_leaves<first_input<position<I>, Parameter...>>(given, nullptr, x), ...);
    bind_implicit<source>(given, held_->state.body);
    return current().is_planned_for(given);
  }

  template <std::size_t I>
  static void check_precision([[maybe_unused]] const auto& x) {
    constexpr precision to = precision_of<typename nth<static_cast<int>(I), Parameter...>::type>;
    if constexpr (to != precision::full)
      check_weights(x, weight_demands<source>.data + first_input<I, Parameter...>, to);
  }

  template <std::size_t I>
  void bind_example(frozen_input* origins, const bool* borrowed, auto& x) {
    constexpr int first = first_input<I, Parameter...>;
    if constexpr (nth<static_cast<int>(I), Parameter...>::type::frozen)
      for_each_leaf(
          frozen_binder{current().arguments() + first, origins + first, snapshots_[I], borrowed[I]},
          x);
    else bind_leaves<first>(current().arguments(), nullptr, x);
  }

  template <std::size_t... I, class... X>
  void start(std::index_sequence<I...>, [[maybe_unused]] const bool* borrowed, X&&... x) {
    (check_precision<I>(x), ...);
    frozen_input origins[instance::inputs + 1]{};
    (bind_example<I>(origins, borrowed, x), ...);
    bind_implicit<source>(current().arguments(), held_->state.body);
    if (!prepare_instance(current(), origins) && !Definition::template has<option_kind::fallback> &&
        !Definition::template has<option_kind::checked>)
      snapshots_ = {};
  }

  template <class X>
  static std::shared_ptr<const void> snapshot_of(const X& argument) {
    if constexpr (is_frozen<X>) return argument.value;
    else return nullptr;
  }

  template <class X>
  static bool is_borrowed(const X& argument) {
    if constexpr (is_frozen<X>) return argument.is_borrowed;
    else return false;
  }

  instance& current() const {
    if (!held_) fail("ingot: the program was moved from");
    return held_->own;
  }

  struct held {
    instance own;
    INGOT_DETAIL_MAY_BE_EMPTY function_state<Definition> state;
  };

  /// Empty once the program is prepared, unless its calls read them.
  std::array<std::shared_ptr<const void>, sizeof...(Parameter)> snapshots_;
  std::unique_ptr<held> held_;

  template <class, class, class...>
  friend struct ingot::detail::erased_program;

 public:
  using ingot_result = result;

  template <class... Argument>
  static constexpr bool ingot_accepts() {
    if constexpr (sizeof...(Argument) != passed) return false;
    else
      return []<std::size_t... I>(std::index_sequence<I...>) {
        return (accepts<parameter<I>, Argument>() && ...);
      }(std::make_index_sequence<passed>{});
  }

  template <class... Argument>
  prepared(const Backend& options, const function_state<Definition>& state, Argument&&... examples)
      : snapshots_{snapshot_of(examples)...}, held_(new held{instance(options), state}) {
    const bool borrowed[] = {is_borrowed(examples)..., false};
    start(std::index_sequence_for<Parameter...>{}, borrowed,
          in_memory<Parameter, images>(std::forward<Argument>(examples))...);
  }
  prepared(const prepared& other)
      : snapshots_(other.snapshots_), held_(new held{other.current(), other.held_->state}) {}
  prepared(prepared&&) noexcept = default;
  prepared& operator=(const prepared& other) { return *this = prepared(other); }
  prepared& operator=(prepared&&) noexcept = default;
  ~prepared() = default;

  /// Writes the results to existing tensors or views. Makes no allocation, lock or system call.
  template <class Out, class... Argument>
  void into(Out&& out, Argument&&... arguments) {
    if constexpr (takes<Argument...>())
      if constexpr (holds_results<result, Out, images>())
        run(out, std::index_sequence_for<Argument...>{}, std::forward<Argument>(arguments)...);
  }

  /// Returns fresh tensors.
  template <class... Argument>
  auto operator()(Argument&&... arguments) {
    using placed = returned_as<result, images, Argument...>;
    return fresh_result<placed>(
        [&](placed& out) { into(out, std::forward<Argument>(arguments)...); });
  }

  /// Whether a call with these arguments would need no new memory: they keep to the bounds of
  /// their dims, or their sizes are among the recent ones.
  template <class... Argument>
  bool is_prepared(const Argument&... arguments) const {
    return [&]<std::size_t... I>(std::index_sequence<I...> all) {
      constexpr bool same = ingot_accepts<Argument...>();
      static_assert(same, "ingot::is_prepared: pass the arguments of a call");
      if constexpr (same) return has_plan_for(all, in_memory<parameter<I>, images>(arguments)...);
      else return false;
    }(std::index_sequence_for<Argument...>{});
  }

  /// Takes a stream back to the start of a signal. Makes no allocation, lock or system call.
  void reset() {
    if constexpr (keeps_history<instance>) current().reset();
  }

  /// The zeros that a stream puts out before its first result.
  i64 latency() const {
    if constexpr (keeps_history<instance>) return current().latency();
    else return 0;
  }

  /// What a call costs, at the sizes of the last one.
  statistics stats() const { return current().stats(); }

  program_source ingot_source() const {
    program_source own{backend_traits<Backend>::name, &borrow_snug<source>};
    if constexpr (requires { current().describe(own); }) current().describe(own);
    return own;
  }
};

struct call_model {
  constexpr auto operator()(const auto& model, auto&... arguments) const {
    return model(arguments...);
  }
};

template <class X>
inline constexpr bool holds_view = is_view<X>;
template <nested X>
inline constexpr bool holds_view<X> = []<std::size_t... I>(std::index_sequence<I...>) {
  return (holds_view<field_t<X, I>> || ...);
}(field_indices<X>());

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// An immutable snapshot of a model or a tensor, which programs can share. They keep its weights
/// in `Precision`, or else in the model's `default_precision`.
template <precision Precision = detail::unnamed_precision, class X>
auto frozen(X&& x) {
  constexpr precision kept = detail::precision_for<Precision, detail::bare<X>>();
  constexpr bool again = detail::is_frozen<detail::bare<X>>;
  static_assert(!again,
                "ingot::frozen: this is a snapshot already; name a precision where it is made");
  if constexpr (again || !detail::is_valid_argument<X>()) {
    return detail::mistake{};
  } else if constexpr (detail::number<X>) {
    using value = detail::tensor_for<typename detail::parameter_t<X>::stand_in>;
    return detail::frozen_value<value, kept, detail::bare<X>>{std::make_shared<const value>(x)};
  } else if constexpr (expression<X>) {
    using value = decltype(let(std::forward<X>(x)));
    return detail::frozen_value<value, kept>{
        std::make_shared<const value>(let(std::forward<X>(x)))};
  } else {
    using value = detail::bare<X>;
    static_assert(!detail::holds_view<value>,
                  "ingot::frozen: a view cannot be part of a snapshot; make it a tensor");
    return detail::frozen_value<value, kept>{std::make_shared<const value>(std::forward<X>(x))};
  }
}

}  // namespace INGOT_DETAIL_ABI

namespace detail::inline INGOT_DETAIL_ABI {

/// `frozen(model)`, for one program that is prepared at once. On the CPU that copies the little
/// that it keeps, so there the model is only borrowed.
template <class Backend, precision Precision = detail::unnamed_precision, class Model>
auto snapshot_for(const Model& model) {
  constexpr precision kept = precision_for<Precision, Model>();
  using snapshot = frozen_value<Model, kept>;
  if constexpr (is_frozen<Model> && kept == precision::full) return model;
  else if constexpr (std::same_as<Backend, cpu> &&
                     std::same_as<decltype(frozen<Precision>(model)), snapshot>)
    return snapshot{{std::addressof(model), [](const Model*) {}}, true};
  else return frozen<Precision>(model);
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Compiles a function for arguments like these and allocates all that it needs. Runs nothing.
template <detail::backend Backend, class Body, class... Option, class... Argument>
auto prepare(const Backend& options, const function<Body, Option...>& f, Argument&&... examples) {
  using captured =
      decltype(detail::capture_for<detail::definition<Body, Option...>, Argument...>());
  if constexpr (detail::is_mistake<captured>) return detail::mistake{};
  else
    return detail::prepared<Backend, captured>(options, detail::access::storage(f),
                                               std::forward<Argument>(examples)...);
}

template <class Body, class... Option, class... Argument>
auto prepare(const function<Body, Option...>& f, Argument&&... examples) {
  return prepare(detail::backend_for(examples...), f, std::forward<Argument>(examples)...);
}

/// Prepares `model(examples...)` with a snapshot of the model.
template <precision Precision = detail::unnamed_precision, detail::backend Backend, class Model,
          class... Argument>
auto freeze(const Backend& options, const Model& model, Argument&&... examples) {
  return prepare(options, function{detail::call_model{}, named<"model">},
                 detail::snapshot_for<Backend, Precision>(model),
                 std::forward<Argument>(examples)...);
}

template <precision Precision = detail::unnamed_precision, class Model, class... Argument>
  requires(!detail::backend<Model>)
auto freeze(const Model& model, Argument&&... examples) {
  return freeze<Precision>(detail::backend_for(examples...), model,
                           std::forward<Argument>(examples)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
