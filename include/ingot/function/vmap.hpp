// `vmap`: a function of one sample, over a batch. It is recorded as a scan whose steps may run in
// any order, which `rules/batch_loops.hpp` turns into batched nodes.
#pragma once

#include <ingot/function/scan.hpp>

namespace ingot {
namespace detail {

template <class Fn>
struct sample_step {
  const Fn& fn;

  template <class Samples>
  INGOT_DETAIL_TAGGED constexpr auto operator()(none_t, Samples& samples) const {
    using result = bare<decltype(std::apply(fn, samples))>;
    static_assert(tensor_nest<result>,
                  "ingot::vmap: the function must return a tensor, or a nested tuple of them");
    if constexpr (!tensor_nest<result>) return mistake{};
    else return std::tuple<none_t, result>{none, std::apply(fn, samples)};
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// What `fn` returns for each slice of its arguments along axis 0, stacked along a new axis 0. All
/// samples share what `fn` captures.
template <class Fn, detail::tensor_nest... Xs>
constexpr auto vmap(const Fn& fn, const Xs&... xs) {
  using namespace detail;
  return std::get<1>(run_scan<scan_options{}, step_order::any>(sample_step<Fn>{fn}, none,
                                                               std::tuple<const Xs&...>{xs...}));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
