// `prepare` and `freeze`: a function with its memory allocated and its frozen arguments folded.
#pragma once

#include <ingot/function/function.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

template <class Backend, class Capture>
class prepared;

/// One thread uses it at a time. A copy shares the frozen values and has a workspace of its own.
template <class Backend, class Body, class... Parameter>
class prepared<Backend, capture<Body, Parameter...>> {
  using captured = capture<Body, Parameter...>;
  using instance = typename backend_traits<Backend>::template instance<source_of<captured>>;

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
  using parameter = typename nth<static_cast<int>(position<I>), Parameter..., void>::type;

  template <std::size_t I>
  static constexpr bool is_written = [] {
    bool any = false;
    for (int i = 0; i < inputs_of<parameter<I>>; ++i)
      any = any || instance::ports[first_input<position<I>, Parameter...> + i].use.written >= 0;
    return any;
  }();

  template <std::size_t I, class Argument>
  static constexpr bool fits() {
    constexpr bool same = accepts<parameter<I>, Argument>();
    static_assert(same,
                  "ingot: an argument differs in type or shape from the one that the program was "
                  "prepared with");
    if constexpr (same && is_written<I>) {
      using passed_as = decltype(in_memory<parameter<I>>(std::declval<Argument>()));
      constexpr bool changeable = std::is_reference_v<passed_as> &&
                                  !std::is_const_v<typename parameter_t<Argument>::stand_in>;
      static_assert(changeable,
                    "ingot: the body assigns to an argument, so it cannot be const, a temporary, "
                    "or strided where the program was prepared for contiguous elements");
    }
    return same;
  }

  template <class Out, std::size_t... I, class... X>
  INGOT_DETAIL_INLINE void run(Out& out, std::index_sequence<I...>, X&&... x) {
    instance& own = current();
    (bind_leaves<first_input<position<I>, Parameter...>>(own.arguments(), instance::ports, x), ...);
    run_into(own, out);
  }

  template <class Out, std::size_t... I, class... Argument>
  INGOT_DETAIL_INLINE void check_and_run(Out& out, std::index_sequence<I...> all,
                                         Argument&&... arguments) {
    if constexpr ((fits<I, Argument>() && ...))
      run(out, all, in_memory<parameter<I>>(std::forward<Argument>(arguments))...);
  }

  template <std::size_t... I, class... X>
  void start(std::index_sequence<I...>, X&&... x) {
    (bind_leaves<first_input<I, Parameter...>>(instance_->arguments(), nullptr, x), ...);
    instance_->prepare();
  }

  template <class X>
  static std::shared_ptr<const void> snapshot_of(const X& argument) {
    if constexpr (is_frozen<X>) return argument.value;
    else return nullptr;
  }

  instance& current() const {
    if (!instance_) fail("ingot: the program was moved from");
    return *instance_;
  }

  std::array<std::shared_ptr<const void>, sizeof...(Parameter)> snapshots_;
  std::unique_ptr<instance> instance_;

  using result = typename captured::result;

 public:
  template <class... Argument>
  explicit prepared(const Backend& options, Argument&&... examples)
      : snapshots_{snapshot_of(examples)...}, instance_(new instance(options)) {
    start(std::index_sequence_for<Parameter...>{},
          in_memory<Parameter>(std::forward<Argument>(examples))...);
  }
  prepared(const prepared& other)
      : snapshots_(other.snapshots_), instance_(new instance(other.current())) {}
  prepared(prepared&&) noexcept = default;
  prepared& operator=(const prepared& other) { return *this = prepared(other); }
  prepared& operator=(prepared&&) noexcept = default;
  ~prepared() = default;

  /// Writes the results to existing tensors or views. Makes no allocation, lock or system call.
  template <class Out, class... Argument>
  void into(Out&& out, Argument&&... arguments) {
    static_assert(
        sizeof...(Argument) == passed,
        "ingot: pass a program the arguments that it was prepared with, less the frozen ones");
    if constexpr (sizeof...(Argument) == passed && holds_results<result, Out>())
      check_and_run(out, std::index_sequence_for<Argument...>{},
                    std::forward<Argument>(arguments)...);
  }

  /// Returns fresh tensors.
  template <class... Argument>
  auto operator()(Argument&&... arguments) {
    return fresh_result<result>(
        [&](result& out) { into(out, std::forward<Argument>(arguments)...); });
  }

  /// What a call costs, at the sizes of the last one.
  statistics stats() const { return current().stats(); }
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

/// An immutable snapshot of a model or a tensor, which programs can share.
template <class X>
auto frozen(X&& x) {
  if constexpr (!detail::is_valid_argument<X>()) {
    return detail::mistake{};
  } else if constexpr (detail::number<X>) {
    using value = detail::tensor_for<typename detail::parameter_t<X>::stand_in>;
    return detail::frozen_value<value, detail::bare<X>>{std::make_shared<const value>(x)};
  } else if constexpr (expression<X>) {
    using value = decltype(let(std::forward<X>(x)));
    return detail::frozen_value<value>{std::make_shared<const value>(let(std::forward<X>(x)))};
  } else {
    using value = detail::bare<X>;
    static_assert(!detail::holds_view<value>,
                  "ingot::frozen: a view cannot be part of a snapshot; make it a tensor");
    return detail::frozen_value<value>{std::make_shared<const value>(std::forward<X>(x))};
  }
}

/// Compiles a function for arguments like these and allocates all that it needs. Runs nothing.
template <detail::backend Backend, class Body, class... Argument>
auto prepare(const Backend& options, const function<Body>&, Argument&&... examples) {
  using captured = decltype(detail::capture_for<Body, Argument...>());
  if constexpr (detail::is_mistake<captured>) return detail::mistake{};
  else return detail::prepared<Backend, captured>(options, std::forward<Argument>(examples)...);
}

template <class Body, class... Argument>
auto prepare(const function<Body>& f, Argument&&... examples) {
  return prepare(cpu{}, f, std::forward<Argument>(examples)...);
}

/// Prepares `model(examples...)` with a snapshot of the model.
template <detail::backend Backend, class Model, class... Argument>
auto freeze(const Backend& options, const Model& model, Argument&&... examples) {
  return prepare(options, function{detail::call_model{}}, frozen(model),
                 std::forward<Argument>(examples)...);
}

template <class Model, class... Argument>
  requires(!detail::backend<Model>)
auto freeze(const Model& model, Argument&&... examples) {
  return freeze(cpu{}, model, std::forward<Argument>(examples)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
