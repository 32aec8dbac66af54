// `program`: a prepared function behind a type that can be named without the compiler's headers.
#pragma once

#include <ingot/storage/view.hpp>

namespace ingot {
namespace detail {

struct graph;
struct passes_run;

/// What `explain` starts from.
struct program_source {
  const char* backend;
  graph (*captured)();
  const passes_run* passes = nullptr;  ///< If they have run at run time already.
  bool unrolls = true;  ///< False if the compiler's limit left no room to unroll short axes.
  bool raised_limits = true;
};

/// A tensor or view that is to hold a result.
struct erased_output {
  void* storage;
  argument (*reserve)(void* storage, const i64* sizes, shared_memory& fresh);
  void (*commit)(void* storage, const i64* sizes, shared_memory& fresh);
  bool is_image;
};

template <int Count>
struct erased_outputs {
  erased_output each[Count + 1];

  INGOT_DETAIL_TAGGED void require_on_host() const {
    for (int i = 0; i < Count; ++i)
      if (each[i].is_image)
        fail("ingot: this program cannot write to an image; give it a tensor for result %d", i + 1);
  }
};

/// The tensors in a result, which nests them in tuples, pairs and arrays.
template <class Result>
constexpr int outputs_in() {
  if constexpr (std::is_void_v<Result>) return 0;
  else if constexpr (expression<Result>) return 1;
  else
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (0 + ... + outputs_in<std::tuple_element_t<I, Result>>());
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
}

/// Whether a signature's result has the nesting, element types and shapes of a function's.
template <class Wanted, class Made>
constexpr bool same_results() {
  if constexpr (std::is_void_v<Wanted>) return outputs_in<Made>() == 0;
  else if constexpr (expression<Wanted> && expression<Made>)
    return std::same_as<dtype_of<Wanted>, dtype_of<Made>> &&
           matches(extents_of<shape_of<Wanted>>, extents_of<shape_of<Made>>);
  else if constexpr (!requires {
                       requires std::tuple_size<Wanted>::value == std::tuple_size<Made>::value;
                     })
    return false;
  else
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (same_results<std::tuple_element_t<I, Wanted>, std::tuple_element_t<I, Made>>() &&
              ...);
    }(std::make_index_sequence<std::tuple_size_v<Wanted>>{});
}

/// How an argument crosses into a program: a tensor as a view, so that a view can take its place.
template <class Parameter, class X = bare<Parameter>>
struct crossing {
  using type = std::conditional_t<std::is_lvalue_reference_v<Parameter>, Parameter, const X&>;
};
template <class Parameter, class T, extent... Dims>
struct crossing<Parameter, tensor<T, Dims...>> {
  using type =
      view<std::conditional_t<std::same_as<Parameter, tensor<T, Dims...>&>, T, const T>, Dims...>;
};
template <class Parameter, class T, extent... Dims>
struct crossing<Parameter, view<T, Dims...>> {
  using type = view<T, Dims...>;
};

template <class Result, class... Passed>
struct program_interface {
  using outputs = erased_outputs<outputs_in<Result>()>;

  program_interface() = default;
  program_interface(const program_interface&) = delete;
  program_interface& operator=(const program_interface&) = delete;
  virtual ~program_interface() = default;

  virtual program_interface* copy() const = 0;
  virtual void run(const outputs& out, Passed... arguments) = 0;
  virtual bool is_prepared(Passed... arguments) const = 0;
  virtual void reset() = 0;
  virtual i64 latency() const = 0;
  virtual statistics stats() const = 0;
  virtual program_source source() const = 0;
};

template <class Prepared, class Result, class... Passed>
struct erased_program final : program_interface<Result, Passed...> {
  using base = program_interface<Result, Passed...>;
  Prepared own;

  explicit erased_program(Prepared given) : own(std::move(given)) {}

  base* copy() const override { return new erased_program(own); }
  void run(const typename base::outputs& out, Passed... arguments) override {
    if constexpr (Prepared::template takes<Passed&...>())
      own.run(out, std::index_sequence_for<Passed...>{}, arguments...);
  }
  bool is_prepared(Passed... arguments) const override { return own.is_prepared(arguments...); }
  void reset() override { own.reset(); }
  i64 latency() const override { return own.latency(); }
  statistics stats() const override { return own.stats(); }
  program_source source() const override { return own.ingot_source(); }
};

inline namespace INGOT_DETAIL_ABI {

template <class Result, class Out>
void erase_outputs(erased_output*& next, Out& out) {
  if constexpr (expression<Result>) {
    constexpr bool fits = (is_writable<Out> || is_device_output<Out>) &&
                          requires { requires std::same_as<dtype_of<Result>, dtype_of<Out>>; };
    static_assert(fits,
                  "ingot::into: the output must be a tensor or view of the result's element type "
                  "that can be written");
    if constexpr (fits && assigned_shapes<shape_of<Out>, shape_of<Result>>()) {
      using storage = std::remove_reference_t<decltype(access::storage(out))>;
      *next++ = {const_cast<bare<storage>*>(&access::storage(out)),
                 [](void* own, const i64* sizes, shared_memory& fresh) {
                   storage& to = *static_cast<storage*>(own);
                   return argument{reinterpret_cast<char*>(to.reserve(sizes, fresh)), sizes,
                                   to.strides()};
                 },
                 [](void* own, const i64* sizes, shared_memory& fresh) {
                   static_cast<storage*>(own)->commit(sizes, fresh);
                 },
                 on_device<Out>};
    }
  } else if constexpr (!std::is_void_v<Result>) {
    static_assert(std::tuple_size_v<bare<Out>> == std::tuple_size_v<Result>,
                  "ingot::into: give one output for each result, as in std::tie(a, b)");
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (erase_outputs<std::tuple_element_t<I, Result>>(next, get<I>(out)), ...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
  }
}

/// An image in it has no memory yet, so the call can put it on its own queue.
template <class Result>
auto blank_result() {
  if constexpr (std::is_void_v<Result>) return 0;
  else if constexpr (on_device<Result>) return access::stand_in<Result>(nullptr);
  else if constexpr (expression<Result>) return Result{};
  else
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return Result{blank_result<std::tuple_element_t<I, Result>>()...};
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
}

/// The argument itself, unless a view has to look at it and cannot; then a tensor of its values.
template <class Passed, class Argument>
decltype(auto) ready_to_cross(Argument& given) {
  if constexpr (!is_view<Passed> || std::is_convertible_v<Argument&, Passed> || is_writable<Passed>)
    return (given);
  else return tensor_for<Passed>(given);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail

template <class Signature>
class program;

/// Holds what `prepare`, `freeze` or `stream` returns. One thread uses it at a time. A copy shares
/// the frozen values and has a workspace of its own.
template <class Result, class... Parameter>
class program<Result(Parameter...)> {
  using interface =
      detail::program_interface<Result, typename detail::crossing<Parameter>::type...>;
  interface* held_ = nullptr;

  INGOT_DETAIL_TAGGED interface& current() const {
    if (!held_)
      detail::fail("ingot: the program is empty; assign it what prepare or freeze returns");
    return *held_;
  }

  template <class Action, class... Argument>
  INGOT_DETAIL_TAGGED static auto cross(Action action, Argument&... arguments) {
    static_assert(sizeof...(Argument) == sizeof...(Parameter),
                  "ingot: pass a program the arguments that its signature has");
    return action(detail::ready_to_cross<typename detail::crossing<Parameter>::type>(arguments)...);
  }

 public:
  /// Empty, until something is assigned to it.
  INGOT_DETAIL_TAGGED constexpr program() {}

  template <class Prepared>
    requires requires { typename Prepared::ingot_result; }
  INGOT_DETAIL_TAGGED program([[maybe_unused]] Prepared prepared) {
    constexpr bool takes =
        Prepared::template ingot_accepts<typename detail::crossing<Parameter>::type&...>();
    constexpr bool gives = detail::same_results<Result, typename Prepared::ingot_result>();
    static_assert(takes,
                  "ingot::program: the signature's parameters differ from the arguments that the "
                  "function was prepared with, less the frozen ones");
    static_assert(!takes || gives,
                  "ingot::program: the signature's result differs from what the function returns");
    if constexpr (takes && gives)
      held_ = new detail::erased_program<Prepared, Result,
                                         typename detail::crossing<Parameter>::type...>(
          std::move(prepared));
  }

  INGOT_DETAIL_TAGGED program(const program& other)
      : held_(other.held_ ? other.held_->copy() : nullptr) {}
  INGOT_DETAIL_TAGGED program(program&& other) noexcept
      : held_(std::exchange(other.held_, nullptr)) {}
  INGOT_DETAIL_TAGGED program& operator=(program other) noexcept {
    return std::swap(held_, other.held_), *this;
  }
  INGOT_DETAIL_TAGGED ~program() { delete held_; }

  /// Whether it holds a program.
  INGOT_DETAIL_TAGGED explicit operator bool() const { return held_ != nullptr; }

  /// Writes the results to existing tensors or views. Makes no allocation, lock or system call.
  template <class Out, class... Argument>
  INGOT_DETAIL_TAGGED void into(Out&& out, Argument&&... arguments) {
    typename interface::outputs outputs;
    detail::erased_output* next = outputs.each;
    detail::erase_outputs<Result>(next, out);
    cross([&](auto&&... x) { current().run(outputs, x...); }, arguments...);
  }

  /// Returns fresh tensors.
  template <class... Argument>
  INGOT_DETAIL_TAGGED Result operator()(Argument&&... arguments) {
    auto result = detail::blank_result<Result>();
    into(result, arguments...);
    if constexpr (!std::is_void_v<Result>) return result;
  }

  /// Whether a call with these arguments would need no new memory.
  template <class... Argument>
  INGOT_DETAIL_TAGGED bool is_prepared(Argument&&... arguments) const {
    return cross([&](auto&&... x) { return current().is_prepared(x...); }, arguments...);
  }

  /// Takes a stream back to the start of a signal. Other programs have no state.
  INGOT_DETAIL_TAGGED void reset() { current().reset(); }
  /// The zeros that a stream puts out before its first result; 0 for other programs.
  INGOT_DETAIL_TAGGED std::int64_t latency() const { return current().latency(); }

  /// What a call costs, at the sizes of the last one.
  INGOT_DETAIL_TAGGED statistics stats() const { return current().stats(); }

  INGOT_DETAIL_TAGGED detail::program_source ingot_source() const { return current().source(); }
};

}  // namespace ingot
