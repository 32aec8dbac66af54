// A `scan` outside a body, which evaluates each step by itself.
#pragma once

#include <ingot/function/scan_types.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <scan_options Options, class Step, class First, class Xs>
class eager_scan {
  static constexpr extent length = length_of<Options.axis, Xs>;
  static constexpr auto evaluated = [](const auto& x) { return let(x); };

  template <class X>
  using slice_of = typename shape_facts<slice_shape<X>>::template spell<tensor, dtype_of<X>>;
  template <class X>
  using stack_of = typename shape_facts<
      typename stacking<Options.axis, Xs, X>::type>::template spell<tensor, dtype_of<X>>;

  static auto with_axis_first(const Xs& xs) {
    return map_leaves([](const auto& x) { return let(lift<move_axis_op<Options.axis, 0>>(x)); },
                      xs);
  }

  /// Sizes the axes of `to` from `first` on as those of `like` from `its_first` on.
  static auto* resize(auto& to, int first, i64 steps, const auto& like, int its_first) {
    i64 sizes[max_rank + 1] = {steps};
    for (int i = its_first; i < rank_of<decltype(like)>; ++i) sizes[first++] = like.size(i);
    return access::storage(to).claim(sizes);
  }

  static auto slices_at(const auto& whole, i64 step) {
    return map_leaves(
        [&]<class X>(const X& x) {
          slice_of<X> part;
          auto* const elements = resize(part, 0, 0, x, 1);
          std::copy_n(x.data() + step * part.size(), part.size(), elements);
          return part;
        },
        whole);
  }

  using carry_type = decltype(map_leaves(evaluated, std::declval<const First&>()));
  using slices_type = decltype(slices_at(with_axis_first(std::declval<const Xs&>()), 0));

 public:
  using returned = bare<std::invoke_result_t<const Step&, carry_type&, slices_type&>>;

  static auto run(const Step& step, const First& first, const Xs& xs) {
    const auto whole = with_axis_first(xs);
    i64 steps = -1;
    for_each_leaf(
        [&](const auto& x) {
          if (steps >= 0 && steps != x.size(0))
            fail("ingot: dim \"%s\" is %lld in one operand and %lld in another", length.name,
                 0LL + steps, 0LL + x.size(0));
          steps = x.size(0);
        },
        whole);

    carry_type carry = map_leaves(evaluated, first);
    using output_type = decltype(map_leaves(evaluated, std::get<1>(std::declval<returned>())));
    auto stacked = map_leaves([]<class X>(const X&) { return stack_of<X>(); }, output_type{});
    for (i64 done = 0; done < steps; ++done) {
      const i64 at = Options.reverse ? steps - 1 - done : done;
      slices_type slices = slices_at(whole, at);
      const auto [next, output] = map_leaves(evaluated, step(carry, slices));
      for_each_leaf([](auto& to, const auto& from) { to = from; }, carry, next);
      for_each_leaf(
          [&](auto& all, const auto& one) {
            if (done == 0) resize(all, 1, steps, one, 0);
            if (all.size() != steps * one.size())
              fail("ingot::scan: the step's output changes its size");
            std::copy_n(one.data(), one.size(), all.data() + at * one.size());
          },
          stacked, output);
    }
    auto outputs = map_leaves(
        [](const auto& x) { return let(lift<move_axis_op<0, Options.axis>>(x)); }, stacked);
    return std::tuple<carry_type, decltype(outputs)>{std::move(carry), std::move(outputs)};
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
