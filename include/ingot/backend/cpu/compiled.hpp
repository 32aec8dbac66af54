// Compiles a captured graph for the CPU: runs the passes, and instantiates the kernels.
//
// Each pass, and each kernel's translation, is a constant evaluation of its own, since compilers
// limit the steps in one. `Source` has the captured graph in `value`.
#pragma once

#include <ingot/backend/cpu/dispatch/choose.hpp>
#include <ingot/backend/cpu/layout.hpp>
#include <ingot/backend/cpu/translate.hpp>
#include <ingot/backend/interface.hpp>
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

template <class Source>
struct cpu_passes {
  static constexpr const auto& tensors = scheduling_pass<Source>::input;
  static constexpr auto plan = keep<kept_schedule, scheduling_pass<Source>>();

  template <int K>
  struct translation_pass {
    static constexpr cpu_kernel run() { return translate(tensors.borrow(), plan.borrow(), K); }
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

template <class Set, class T, class... Code>
void run_product(const i64* words, void* const* buffers) {
  static constexpr kernel_entry nests[] = {nest_entry<Set, Code>...};
  blocked_product<T>(Set::template product<T>, words, buffers, nests).run();
}

template <class Set, class T>
void prepack_product(const i64* words, void* const* buffers) {
  blocked_product<T>(Set::template product<T>, words, buffers, nullptr).prepack();
}

/// One kernel, for each instruction set.
struct launch {
  kernel_entry run[cpu_sets::size];
  kernel_entry prepack[cpu_sets::size];
  constants<i64> words;
  constants<size_term> terms;  ///< Those that follow the interface's.
  i64 scratch_bytes, packed_bytes;
  int packed_buffer;
};

template <class Passes, int K>
struct compiled_kernel {
  static constexpr const auto& kernel = Passes::template kernel<K>;
  static constexpr exact_array<i64, kernel.words.size> own_words{kernel.words.data};
  static constexpr exact_array<size_term, kernel.sizes.size> own_terms{kernel.sizes.data};
  static constexpr const i64* words = own_words.data;
  using code = typename code_spelling<Passes, K, 0>::type;
  using element_type = element_t<kernel.element>;

  template <class Set>
  static constexpr kernel_entry entry() {
    constexpr op first = Passes::tensors.nodes.data[Passes::plan.kernels.data[K].first_member].op;
    if constexpr (first == op::check || is_opaque(first)) return &run_opaque<first, element_type>;
    else if constexpr (kernel.kind != kernel_kind::contraction) return nest_entry<Set, code>;
    else
      return &run_product<Set, element_type, code, typename code_spelling<Passes, K, 1>::type,
                          typename code_spelling<Passes, K, 2>::type>;
  }

  template <class Set>
  static constexpr kernel_entry prepack() {
    if constexpr (kernel.packed_bytes > 0) return &prepack_product<Set, element_type>;
    else return nullptr;
  }

  template <class... Set>
  static constexpr launch describe(set_list<Set...>) {
    return {{entry<Set>()...},
            {prepack<Set>()...},
            own_words,
            own_terms,
            kernel.scratch_bytes,
            kernel.packed_bytes,
            Passes::plan.kernels.data[K].packed};
  }
};

/// `ops` operations on each element of a shape.
struct work_info {
  int rank, ops;
  i64 sizes[max_rank];
};

constexpr list<work_info> describe_work(const graph& g, const schedule& s) {
  list<work_info> result;
  for (const work& w : s.arithmetic) {
    const tuple shape = g.tuples.items[w.shape];
    work_info info{shape.size, w.ops, {}};
    for (int i = 0; i < shape.size; ++i) info.sizes[i] = shape.at[i];
    if (w.ops) result.push(info);
  }
  return result;
}

/// Whether a call is so small that launching its kernels would take much of its time.
constexpr bool is_tiny(const graph& g, const schedule& s) {
  i64 elements = 0;
  for (int k = s.early_kernels; k < s.kernels.size; ++k) {
    const kernel_kind kind = s.kernels[k].kind;
    if (kind >= kernel_kind::contraction && kind <= kernel_kind::opaque) return false;
    elements += lesser(nominal_count(g, g.tuples.items[s.kernels[k].space]), 1 << 20);
  }
  return s.sizes.size == 0 && s.kernels.size - s.early_kernels <= 8 && elements <= 16384;
}

/// All that the CPU needs at run time.
struct cpu_executable {
  call_interface interface;
  constants<slot> slots;
  constants<launch> launches;
  int early_launches;
  const unsigned char* literals;
};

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
  static constexpr exact_array<work_info, describe_work(tensors.borrow(), plan.borrow()).size> work{
      describe_work(tensors.borrow(), plan.borrow()).data};

  template <int... K, class... Set>
  static constexpr launch as_one_launch(std::integer_sequence<int, K...>, set_list<Set...>) {
    i64 scratch = 0;
    ((scratch = greater(scratch, passes::template kernel<early + K>.scratch_bytes)), ...);
    return {{&Set::template sequence<compiled_kernel<passes, early + K>...>...},
            {},
            {},
            {},
            scratch,
            0,
            -1};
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

  static constexpr const call_interface& interface = interface_of<tensors, plan>::value;
  static constexpr cpu_executable executable{interface, slots, launches, early, literals.data};
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
