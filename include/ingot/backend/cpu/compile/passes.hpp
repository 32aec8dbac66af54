// Takes a captured graph through the CPU's pipeline, as far as the code and parameters of each
// kernel.
//
// Each pass, and each kernel's translation, is a constant evaluation of its own, since compilers
// limit the steps in one. `Source` has the captured graph in `value`.
#pragma once

#include <ingot/backend/cpu/compile/pipeline.hpp>
#include <ingot/backend/interface.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <callee Target, fixed_operands Frozen, class Around>
struct callee_source;

template <class Source>
inline constexpr bool is_callee = false;
template <callee Target, fixed_operands Frozen, class Around>
inline constexpr bool is_callee<callee_source<Target, Frozen, Around>> = true;

template <class Source>
struct loop_pass {
  static constexpr graph run() {
    graph g = differentiated<Source>.borrow();
    rewrite_loops_for_cpu(g);
    return g;
  }
};

/// The graph that the bodies of its loops are taken from.
template <class Source>
struct with_loops {
  static constexpr const auto& value = differentiated<Source>;
};
template <class Source>
  requires(differentiated<Source>.parameters > 0)
struct with_loops<Source> {
  static constexpr auto value =
      keep<kept_graph, within_limits_or<hollowing_pass<Source>, kept_graph, loop_pass<Source>,
                                        differentiated<Source>.nodes.size>>();
};

template <class Source>
struct slicing_pass {
  static constexpr batch_slices run() {
    return slices_for_cpu(with_loops<Source>::value.borrow(), is_callee<Source>);
  }
};
template <int>
struct kept_slices {
  static constexpr batch_slices of(const batch_slices& slices) { return slices; }
};

template <class Source>
inline constexpr batch_slices slices_of = slicing_pass<Source>::run();

template <class Source>
struct rewriting_pass {
  static constexpr graph run() {
    graph g = with_loops<Source>::value.borrow();
    rewrite_for_cpu(g, slices_of<Source>.count);
    return g;
  }
};

template <class Source>
inline constexpr auto rewritten = keep<kept_graph, rewriting_pass<Source>>();

template <class Source>
concept can_choose_short_axes =
    limits_are_raised || rewritten<Source>.nodes.size <= nodes_within_any_limit ||
    requires { typename std::bool_constant<has_short_axes(rewritten<Source>.borrow())>; };

template <class Source>
inline constexpr bool wants_unrolling = false;
template <can_choose_short_axes Source>
inline constexpr bool wants_unrolling<Source> = has_short_axes(rewritten<Source>.borrow());

template <class Source>
struct unrolling_pass {
  static constexpr graph run() {
    graph g = rewritten<Source>.borrow();
    unroll_short_axes(g);
    return g;
  }
};

template <class Source, bool Unrolls>
struct final_graph {
  static constexpr const auto& value = rewritten<Source>;
};
template <class Source>
struct final_graph<Source, true> {
  static constexpr auto value = keep<kept_graph, unrolling_pass<Source>>();
};

template <class Source, strategy How>
struct scheduling_pass {
  static constexpr schedule run() {
    graph g = final_graph<Source, How.unrolls>::value.borrow();
    return schedule_for_cpu(g, How.splits, limits_are_raised);
  }
};

template <callee Target, fixed_operands Frozen, class Around>
struct callee_pass {
  static constexpr graph run() {
    if constexpr (std::is_void_v<Around>) return with_frozen_inputs(body_of(Target, {}), Frozen);
    else
      return with_frozen_inputs(body_of_loop(with_loops<Around>::value.borrow(), Target.loop.scan),
                                Frozen);
  }
};

/// The body of a loop in the source `Around`, or with `void` that of a barrier. Every call of that
/// with one signature names the same type, so it is compiled once.
template <callee Target, fixed_operands Frozen, class Around>
struct callee_source {
  static constexpr auto value = keep<kept_graph, callee_pass<Target, Frozen, Around>>();
};

/// The kernel whose translation serves kernel `K`.
template <class Passes, int K>
inline constexpr int original_of = Passes::alike.kernels.data[K].original;

template <class Passes>
struct summary_pass {
  static constexpr call_summary run() {
    return []<int... K>(std::integer_sequence<int, K...>) {
      const cpu_kernel kernels[] = {Passes::template kernel<original_of<Passes, K>>.borrow()...,
                                    {}};
      call_summary all = summarise(Passes::plan.borrow(), Passes::alike.borrow(), kernels);
      all.flops *= Passes::slices.count, all.bytes *= Passes::slices.count;
      return all;
    }(std::make_integer_sequence<int, Passes::plan.kernels.size>{});
  }
};

template <class Passes>
inline constexpr auto summary_of = keep<kept_summary, summary_pass<Passes>>();

/// The parts of a summary that are fit to reach the binary.
template <class Passes>
struct snug_summary {
  static constexpr call_totals total = summary_of<Passes>;
  static constexpr int count = summary_of<Passes>.sizes.size;
  static constexpr exact_array<size_term, count> terms{summary_of<Passes>.sizes.data};
};

template <class Source, strategy How>
struct dedup_pass {
  static constexpr auto input = keep<kept_schedule, scheduling_pass<Source, How>>();
  static constexpr duplicates run() {
    return find_duplicates(final_graph<Source, How.unrolls>::value.borrow(), input.borrow());
  }
};

template <class Source>
struct cpu_passes;

template <class Source, strategy How>
struct passes_with {
  static constexpr strategy how = How;
  static constexpr bool has_use_for_unrolling = wants_unrolling<Source>;
  static constexpr const auto& tensors = final_graph<Source, How.unrolls>::value;
  static constexpr const auto& plan = dedup_pass<Source, How>::input;
  static constexpr const batch_slices& slices = slices_of<Source>;
  static constexpr auto alike = keep<kept_duplicates, dedup_pass<Source, How>>();
  static constexpr bool tiny = runs_straight(tensors.borrow(), plan.borrow(), slices.count);

  template <int K>
  static constexpr node first_member = tensors.nodes.data[plan.kernels.data[K].first_member];

  template <int K>
  struct called {
    static constexpr callee target = tensors.callees.data[first_member<K>.value];
    static constexpr fixed_operands frozen = fixed_operands_of(tensors.borrow(), plan.borrow(), K);
    using source = callee_source<target, frozen,
                                 std::conditional_t<target.is == callee::part::loop, Source, void>>;
  };

  template <int K>
  struct translation_pass {
    static constexpr cpu_kernel run() {
      if constexpr (first_member<K>.op == op::call) {
        using body = typename cpu_passes<typename called<K>::source>::type;
        return translate_call(tensors.borrow(), plan.borrow(), K, body::tensors.borrow(),
                              body::plan.borrow(), summary_of<body>.borrow());
      } else {
        return translate_for_cpu(tensors.borrow(), plan.borrow(), K, tiny);
      }
    }
  };
  template <int K>
  static constexpr auto kernel = keep<kept_kernel, translation_pass<K>>();
};

template <class Passes, int... K>
constexpr bool any_overflows(std::integer_sequence<int, K...>) {
  return union_of({Passes::template kernel<original_of<Passes, K>>.overflows...}) != 0;
}

/// Whether the kernels from `From` on that might reach the compiler's limit stay within it.
template <class Passes, int From = 0>
constexpr bool can_translate() {
  constexpr int large = [] {
    int k = From;
    while (k < Passes::plan.kernels.size &&
           (Passes::alike.kernels.data[k].original != k ||
            Passes::plan.kernels.data[k].moves * tuning::nodes_per_move <= nodes_within_any_limit))
      ++k;
    return k;
  }();
  if constexpr (limits_are_raised || large == Passes::plan.kernels.size) return true;
  else if constexpr (!is_within_limits<kept_kernel,
                                       typename Passes::template translation_pass<large>,
                                       INT32_MAX>())
    return false;
  else return can_translate<Passes, large + 1>();
}

template <class Source>
struct hollow_source {
  static constexpr auto value = keep<kept_graph, hollowing_pass<Source>>();
};

template <class Source>
constexpr bool can_rewrite() {
  constexpr int nodes = differentiated<Source>.nodes.size;
  if constexpr (!is_within_limits<kept_slices, slicing_pass<Source>, nodes>()) return false;
  else return is_within_limits<kept_graph, rewriting_pass<Source>, nodes>();
}

template <class Source, strategy How>
constexpr bool can_schedule() {
  constexpr int nodes = differentiated<Source>.nodes.size;
  if constexpr (!is_within_limits<kept_schedule, scheduling_pass<Source, How>, nodes>())
    return false;
  else if constexpr (!is_within_limits<kept_duplicates, dedup_pass<Source, How>, nodes>())
    return false;
  else return can_translate<passes_with<Source, How>>();
}

/// Only a fused kernel's translation can be long.
template <class Passes, int K>
concept translates = !is_fused(Passes::plan.kernels.data[K].kind) || original_of<Passes, K> != K ||
                     completes<kept_kernel, typename Passes::template translation_pass<K>>;

template <class Passes, int... K>
constexpr bool translations_complete(std::integer_sequence<int, K...>) {
  return !union_of({!translates<Passes, K>...});
}

/// Unrolling only adds speed, so a graph that it would take past the compiler's limit does without.
template <class Source, strategy How>
constexpr bool can_unroll() {
  if constexpr (limits_are_raised) return true;
  else if constexpr (!completes<kept_graph, unrolling_pass<Source>>) return false;
  else if constexpr (!completes<kept_schedule, scheduling_pass<Source, How>>) return false;
  else if constexpr (!completes<kept_duplicates, dedup_pass<Source, How>>) return false;
  else
    return translations_complete<passes_with<Source, How>>(
        std::make_integer_sequence<int, passes_with<Source, How>::plan.kernels.size>{});
}

template <class Source, strategy How>
constexpr bool can_compile() {
  if constexpr (How.unrolls) return can_unroll<Source, How>();
  else return can_schedule<Source, How>();
}

/// Once the user has been told that the graph is too large.
template <class Source>
using hollow_passes = passes_with<hollow_source<Source>, strategy{false, 0}>;

/// The first schedule none of whose kernels overflows.
template <class Source, strategy How>
constexpr auto passes_that_fit() {
  using passes = passes_with<Source, How>;
  if constexpr (!can_compile<Source, How>()) {
    if constexpr (How.unrolls) return passes_that_fit<Source, strategy{false, 0}>();
    else return std::type_identity<hollow_passes<Source>>{};
  } else if constexpr (any_overflows<passes>(
                           std::make_integer_sequence<int, passes::plan.kernels.size>{})) {
    return passes_that_fit<Source, How.next()>();
  } else {
    return std::type_identity<passes>{};
  }
}

template <class Source>
constexpr auto best_passes() {
  if constexpr (can_rewrite<Source>())
    return passes_that_fit<Source, strategy{wants_unrolling<Source>, 0}>();
  else return std::type_identity<hollow_passes<Source>>{};
}

template <class Source>
struct cpu_passes : decltype(best_passes<Source>()) {};

/// `values` has those of the variables, and room for the other terms.
constexpr statistics statistics_at(const call_totals& total, constants<size_term> terms,
                                   i64* values) {
  evaluate_sizes(terms.data, terms.size, 0, values);
  return {total.launches, value_of(total.flops, values), value_of(total.workspace_bytes, values),
          0};
}

/// The statistics at compile time: each run-time dim counts as its bound, or as 1 if it has none.
template <class Source>
constexpr statistics static_statistics() {
  using summary = snug_summary<typename cpu_passes<Source>::type>;
  i64 values[summary::count + 1] = {};
  for (int i = 0; i < summary::count; ++i) {
    const i64 most = summary::terms.data[i].range.high;
    values[i] = most < unlimited ? most : 1;
  }
  return statistics_at(summary::total, summary::terms, values);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
