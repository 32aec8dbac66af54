// `print`: shows a value each time that a function runs.
#pragma once

#include <ingot/expression/print_order.hpp>
#include <ingot/ops/custom.hpp>
#include <ingot/ops/format.hpp>

#include <iosfwd>
#include <string_view>

namespace ingot {
namespace detail {

inline namespace INGOT_DETAIL_ABI {

/// In one write, so that the lines of two threads stay apart.
template <class T>
void write_labelled(std::string_view label, const T* elements, const i64* sizes, int rank,
                    i64 count) {
  const auto spell = []<class Number>(Number number) {
    char digits[32];
    if constexpr (std::is_integral_v<Number>)
      std::snprintf(digits, sizeof digits, "%lld", 0LL + number);
    else std::snprintf(digits, sizeof digits, "%g", static_cast<double>(number));
    return std::string(digits);
  };
  std::string text(label);
  text.append(rank < 2 ? ": " : ":\n");
  text.append(printer<T, decltype(spell)>(spell, sizes, rank, count).print(elements)).append("\n");
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

template <class X>
void write_labelled(std::string_view label, const X& x) {
  write_labelled(label, x.data(), access::storage(x).shape.values, rank_of<X>, x.size());
}

struct print_kernel {
  void operator()(auto next, auto /*token*/, auto label, auto x) const {
    write_labelled(reinterpret_cast<const char*>(label.data()), x);
    *next.data() = false;
  }
};

}  // namespace INGOT_DETAIL_ABI

/// The label becomes a literal of the graph, with its terminating zero.
template <std::size_t N, class X>
constexpr void trace_print(const char (&label)[N], const X& x) {
  using text = traced<std::uint8_t, shape<static_cast<i64>(N + 1)>>;
  trace_node* last = nullptr;
  for (std::size_t i = 0; i <= N; ++i)
    last = record(operation_of<origin::element, std::uint8_t, shape<>>,
                  node_of(static_cast<std::uint8_t>(i < N ? label[i] : 0)), last);
  const text characters(record(operation_of<origin::literal, std::uint8_t, shape_of<text>>, last));
  const print_token token(last_print_token(x.trace_.node));
  pass_print_token_on(custom_op<print_kernel, tensor<bool>>{}(x, token, characters, x).trace_.node);
}

template <class Stream>
concept output_stream = requires(Stream& stream) { stream.flush(); };

/// Takes the stream's place after a mistake, so that the rest of the statement adds no error.
struct silent_stream {
  constexpr silent_stream operator<<(const auto&) const { return {}; }
  constexpr silent_stream operator<<(std::ostream& (*)(std::ostream&)) const { return {}; }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Writes the label and the elements to the standard output. In a body that happens on each call.
template <std::size_t N, expression X>
constexpr void print(const char (&label)[N], const X& x) {
  if constexpr (!detail::is_mistake<X>) {
    if (INGOT_DETAIL_CAPTURING)
      detail::trace_print(label, detail::traced_for<X>(detail::node_of(x)));
    else if constexpr (!detail::is_traced<X>)
      detail::write_labelled(label, detail::tensor_for<X>(x));
  }
}

template <detail::output_stream Stream, detail::is_traced X>
constexpr auto operator<<(Stream&, const X&) {
  static_assert(sizeof(X) == 0,
                "ingot: a body runs at compile time, where a value has no elements to put in a "
                "stream; write print(\"label\", x)");
  return detail::silent_stream{};
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
