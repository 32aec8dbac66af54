// Takes a captured graph through the CPU's passes, as far as the code and words of each kernel.
//
// Each pass, and each kernel's translation, is a constant evaluation of its own, since compilers
// limit the steps in one. `Source` has the captured graph in `value`.
#pragma once

#include <ingot/backend/cpu/layout.hpp>
#include <ingot/backend/cpu/slices.hpp>
#include <ingot/backend/cpu/translate_call.hpp>
#include <ingot/backend/interface.hpp>
#include <ingot/schedule/memory.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <callee Target, port_set Frozen>
struct callee_source;

template <class Source>
inline constexpr batch_slices slices_of = choose_slices(differentiated<Source>.borrow());
template <callee Target, port_set Frozen>
inline constexpr batch_slices slices_of<callee_source<Target, Frozen>>{};

template <class Source>
struct simplification_pass {
  static constexpr graph run() {
    graph g = differentiated<Source>.borrow();
    keep_one_slice(g, slices_of<Source>.count);
    simplify(g);
    choose_cpu_layouts(g);
    return g;
  }
};

template <class Source>
struct scheduling_pass {
  static constexpr auto input = keep<kept_graph, simplification_pass<Source>>();
  static constexpr schedule run() {
    graph g = input.borrow();
    return make_schedule(g);
  }
};

template <callee Target, port_set Frozen>
struct callee_pass {
  static constexpr graph run() { return frozen_body_of(Target, Frozen); }
};

/// The body of a barrier. Every call with one signature names the same type, so it is compiled
/// once.
template <callee Target, port_set Frozen>
struct callee_source {
  static constexpr auto value = keep<kept_graph, callee_pass<Target, Frozen>>();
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
      call_summary all = summarise(Passes::plan.borrow(), kernels);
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

template <class Source>
struct twin_pass {
  static constexpr auto input = keep<kept_schedule, scheduling_pass<Source>>();
  static constexpr twins run() {
    return find_twins(scheduling_pass<Source>::input.borrow(), input.borrow());
  }
};

template <class Source>
struct cpu_passes {
  static constexpr const auto& tensors = scheduling_pass<Source>::input;
  static constexpr const auto& plan = twin_pass<Source>::input;
  static constexpr const batch_slices& slices = slices_of<Source>;
  static constexpr auto alike = keep<kept_twins, twin_pass<Source>>();
  /// Straight-line code runs once, so one slice of a batch is not tiny, however small it becomes.
  static constexpr bool tiny = slices.count == 1 && is_tiny(tensors.borrow(), plan.borrow());

  template <int K>
  static constexpr node first_member = tensors.nodes.data[plan.kernels.data[K].first_member];

  template <int K>
  struct called {
    static constexpr callee target = tensors.callees.data[first_member<K>.value];
    static constexpr port_set frozen = frozen_operands(tensors.borrow(), plan.borrow(), K);
    using source = callee_source<target, frozen>;
  };

  template <int K>
  struct translation_pass {
    static constexpr cpu_kernel run() {
      if constexpr (first_member<K>.op == op::call) {
        using body = cpu_passes<typename called<K>::source>;
        return translate_call(tensors.borrow(), plan.borrow(), K, body::tensors.borrow(),
                              body::plan.borrow(), summary_of<body>.borrow());
      } else {
        return translate(tensors.borrow(), plan.borrow(), K, tiny && K >= plan.early_kernels);
      }
    }
  };
  template <int K>
  static constexpr auto kernel = keep<kept_kernel, translation_pass<K>>();
};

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
  using summary = snug_summary<cpu_passes<Source>>;
  i64 values[summary::count + 1] = {};
  for (int i = 0; i < summary::count; ++i) {
    const i64 most = summary::terms.data[i].range.high;
    values[i] = most < unlimited ? most : 1;
  }
  return statistics_at(summary::total, summary::terms, values);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
