// Compiles a captured graph for the CPU: runs the passes, and instantiates the kernels.
//
// Each pass, and each kernel's translation, is a constant evaluation of its own, since compilers
// limit the steps in one. `Source` has the captured graph in `value`.
#pragma once

#include <ingot/backend/cpu/barrier.hpp>
#include <ingot/backend/cpu/layout.hpp>

#include <ingot/schedule/memory.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class Source>
struct simplification_pass {
  static constexpr graph run() {
    graph g = differentiated<Source>.borrow();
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
      return summarise(Passes::plan.borrow(), kernels);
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
  static constexpr auto alike = keep<kept_twins, twin_pass<Source>>();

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
        return translate(tensors.borrow(), plan.borrow(), K);
      }
    }
  };
  template <int K>
  static constexpr auto kernel = keep<kept_kernel, translation_pass<K>>();
};

/// A nest's listing as a type. Equal code gives the same type, whichever graph it came from.
template <class Passes, int K, int Nest>
struct code_spelling {
  static constexpr const nest_listing& listing = Passes::template kernel<K>.nests[Nest];

  template <int Start, std::size_t... I>
  static auto words(std::index_sequence<I...>)
      -> block<Passes::template kernel<K>.instructions.data[Start + I]...>;
  template <int B>
  using block_t = decltype(words<listing.block_start[B]>(
      std::make_index_sequence<static_cast<std::size_t>(listing.block_start[B + 1] -
                                                        listing.block_start[B])>{}));
  template <int... P>
  static auto phases(std::integer_sequence<int, P...>) -> nest_code<
      listing.form, block_t<0>,
      phase<block_t<3 * P + 1>, block_t<3 * P + 2>, block_t<3 * P + 3>, listing.unroll[P]>...>;

  using type =
      std::conditional_t<listing.phases == 0, void,
                         decltype(phases(std::make_integer_sequence<int, listing.phases>{}))>;
};

template <class Set, class Code>
inline constexpr kernel_entry nest_entry = &Set::template loop_nest<Code>;
template <class Set>
inline constexpr kernel_entry nest_entry<Set, void> = nullptr;

template <class Set, class T, bool Lanewise, class... Code>
void run_product(const i64* words, void* const* buffers) {
  static constexpr kernel_entry nests[] = {nest_entry<Set, Code>...};
  blocked_product<T>(Set::template product<T, Lanewise>, words, buffers, nests).run();
}

template <class Set, class T, bool Lanewise>
void prepack_product(const i64* words, void* const* buffers) {
  blocked_product<T>(Set::template product<T, Lanewise>, words, buffers, nullptr).prepack();
}

template <class Source>
struct cpu_compiled;

template <int Count>
constexpr exact_array<i64, Count> renamed_words(const i64* words, const list<int>& buffer_words,
                                                const twins& all, int twin) {
  exact_array<i64, Count> own(words);
  rename_buffers(own.data, buffer_words, all, twin);
  return own;
}

template <class Passes, int K>
inline constexpr exact_array<size_term, Passes::template kernel<K>.sizes.size> terms_of{
    Passes::template kernel<K>.sizes.data};

template <class Passes, int K>
struct compiled_kernel {
  static constexpr int original = original_of<Passes, K>;
  static constexpr const auto& kernel = Passes::template kernel<original>;
  static constexpr auto own_words = renamed_words<kernel.words.size>(
      kernel.words.data, kernel.buffer_words.borrow(), Passes::alike.borrow(), K);
  static constexpr const auto& own_terms = terms_of<Passes, original>;
  static constexpr const i64* words = own_words.data;
  using code = typename code_spelling<Passes, original, 0>::type;
  using element_type = element_t<kernel.element>;

  static constexpr op first = Passes::template first_member<K>.op;

  template <class Set>
  static constexpr kernel_entry entry() {
    if constexpr (first == op::check || is_opaque(first)) return &run_opaque<first, element_type>;
    else if constexpr (first == op::custom)
      return &run_by_hand<Passes::template called<K>::target.of>;
    else if constexpr (first == op::call)
      return &run_callee<cpu_compiled<typename Passes::template called<K>::source>, false>;
    else if constexpr (kernel.kind != kernel_kind::contraction) return nest_entry<Set, code>;
    else
      return &run_product<Set, element_type, kernel.lanewise, code,
                          typename code_spelling<Passes, original, 1>::type,
                          typename code_spelling<Passes, original, 2>::type>;
  }

  template <class Set>
  static constexpr kernel_entry prepack() {
    if constexpr (kernel.packed_bytes == 0) return nullptr;
    else if constexpr (first == op::call)
      return &run_callee<cpu_compiled<typename Passes::template called<K>::source>, true>;
    else return &prepack_product<Set, element_type, kernel.lanewise>;
  }

  static constexpr const char* label() {
    if constexpr (kernel.kind == kernel_kind::call)
      return Passes::template called<K>::target.of->name;
    else return name_of(kernel.kind);
  }

  template <class... Set>
  static constexpr launch describe(set_list<Set...>) {
    return {{entry<Set>()...},
            {prepack<Set>()...},
            own_words,
            own_terms,
            kernel.scratch_bytes,
            kernel.packed_bytes,
            Passes::plan.kernels.data[K].packed,
            kernel.flops,
            kernel.bytes,
            label(),
            kernel.border_word,
            kernel.kind == kernel_kind::contraction,
            kernel.nests[0].form};
  }
};

/// Whether a call is so small that launching its kernels would take much of its time.
constexpr bool is_tiny(const graph& g, const schedule& s) {
  i64 elements = 0;
  for (const placement& place : s.places)
    if (place.inside) return false;
  for (int k = s.early_kernels; k < s.kernels.size; ++k) {
    const kernel_kind kind = s.kernels[k].kind;
    if (kind >= kernel_kind::contraction && kind <= kernel_kind::call) return false;
    elements += lesser(nominal_count(g, g.tuples.items[s.kernels[k].space]), 1 << 20);
  }
  return s.sizes.size == 0 && s.kernels.size - s.early_kernels <= 8 && elements <= most_tiny_work;
}

template <class Source>
struct cpu_compiled {
  using passes = cpu_passes<Source>;
  static constexpr const auto& tensors = passes::tensors;
  static constexpr const auto& plan = passes::plan;

  static constexpr int inputs = tensors.inputs, ports = tensors.ports.size;
  static constexpr int early = plan.early_kernels, kernels = plan.kernels.size;
  static constexpr int buffers = plan.borrow().first_slot() + plan.slots.size;
  static constexpr bool is_dynamic = plan.sizes.size > 0;
  static constexpr bool tiny = is_tiny(tensors.borrow(), plan.borrow());

  static constexpr exact_array<slot, plan.slots.size> slots{plan.slots.data};
  static constexpr exact_array<unsigned char, tensors.literals.size> literals{
      tensors.literals.data};

  template <int... K, class... Set>
  static constexpr launch as_one_launch(std::integer_sequence<int, K...>, set_list<Set...>) {
    launch all{{&Set::template sequence<compiled_kernel<passes, early + K>...>...},
               {},
               {},
               {},
               0,
               0,
               -1,
               0,
               0,
               "straight line"};
    [[maybe_unused]] const auto add = [&](const kernel_summary& kernel) {
      all.scratch_bytes = greater(all.scratch_bytes, kernel.scratch_bytes);
      all.flops += kernel.flops, all.bytes += kernel.bytes;
    };
    (add(compiled_kernel<passes, early + K>::kernel), ...);
    return all;
  }

  template <int... K>
  static constexpr auto describe(std::integer_sequence<int, K...>) {
    launch all[sizeof...(K) + 1] = {compiled_kernel<passes, K>::describe(cpu_sets{})...};
    if constexpr (tiny)
      all[early] = as_one_launch(std::make_integer_sequence<int, kernels - early>{}, cpu_sets{});
    return exact_array<launch, sizeof...(K) + tiny>(all);
  }
  static constexpr auto launches =
      describe(std::make_integer_sequence<int, tiny ? early : kernels>{});

  static constexpr const call_interface& interface = interface_of<passes>::value;
  static constexpr cpu_executable executable{
      tensors.options.name, interface, slots, launches, early, literals.data};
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
