// Instantiates the kernels of a graph that has been through the CPU's passes.
#pragma once

#include <ingot/backend/cpu/runtime/callee.hpp>
#include <ingot/backend/cpu/compile/passes.hpp>
#include <ingot/backend/cpu/kernels/opaque.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A nest's listing as a type. Equal code gives the same type, whichever graph it came from.
template <class Passes, int K, int Nest>
struct code_spelling {
  static constexpr const nest_listing& listing = Passes::template kernel<K>.nests[Nest];

  template <int Start, std::size_t... I>
  static auto spelled(std::index_sequence<I...>)
      -> block<Passes::template kernel<K>.instructions.data[Start + I]...>;
  template <int B>
  using block_t = decltype(spelled<listing.block_start[B]>(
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

/// Integer products bring their own.
template <class Set, class T, product_method Method, tile_shapes Shapes>
inline constexpr const product_kernels<T>* kernels_for =
    &Set::template product<T, Method == product_method::lanewise, Shapes>;
template <class Set, class T, tile_shapes Shapes>
inline constexpr const product_kernels<T>* kernels_for<Set, T, product_method::integer, Shapes> =
    nullptr;

template <class Set, class T, product_method Method, dtype Left, dtype Right>
INGOT_DETAIL_INLINE auto product_for([[maybe_unused]] const product_kernels<T>* simd,
                                     kernel_parameters parameters, void* const* buffers,
                                     const kernel_entry* nests) {
  if constexpr (Method == product_method::integer)
    return integer_product<T>(Set::template integers<T, Left, Right>(), parameters, buffers, nests);
  else if constexpr (Method == product_method::winograd)
    return winograd_product<T>(*simd, Set::template winograd<T>, parameters, buffers, nests);
  else if constexpr (Method == product_method::widening)
    return widening_product<size_of(Right)>(*simd, Set::template widens<Right>, parameters, buffers,
                                            nests);
  else return blocked_product<T>(*simd, parameters, buffers, nests);
}

template <class Set, class T, product_method Method, tile_shapes Shapes, class... Code>
void run_product(kernel_parameters parameters, void* const* buffers) {
  static constexpr kernel_entry nests[] = {nest_entry<Set, Code>...};
  if constexpr (Method == product_method::small)
    small_product<T>(parameters, buffers, nests).run(Set::template small<T, Shapes>);
  else
    product_for<Set, T, Method, Shapes.left, Shapes.right>(kernels_for<Set, T, Method, Shapes>,
                                                           parameters, buffers, nests)
        .run();
}

/// Only products with one entry can share what it packs, so this names no more than the layout.
template <class Set, class T, product_method Method, dtype Left, dtype Right,
          decltype(product_kernels<T>::pack) Pack = nullptr, i64 Strip = narrow_layout::columns>
void prepack_product(kernel_parameters parameters, void* const* buffers) {
  static constexpr product_kernels<T> simd{nullptr, Pack, Strip, Strip};
  product_for<Set, T, Method, Left, Right>(&simd, parameters, buffers, nullptr).prepack();
}

template <class Source>
struct cpu_compiled;

template <class Called>
constexpr shared_entry entry_of_call() {
  using body = cpu_compiled<typename Called::source>;
  constexpr loop_form loop = Called::target.loop;
  return &share_callee<body, loop.carries, loop.slices, loop.reverse,
                       Called::frozen.folds_on_entry>;
}

template <class Passes, int K>
inline constexpr exact_array<size_term, Passes::template kernel<K>.sizes.size> terms_of{
    Passes::template kernel<K>.sizes.data};

/// Whether `prepare` has anything to compute or keep for a graph.
template <class Passes>
inline constexpr bool folds_when_prepared = [] {
  bool any = Passes::tensors.options.folds_constants;
  for (int p = 0; p < Passes::tensors.inputs; ++p)
    any = any || Passes::tensors.ports.data[p].frozen;
  return any && !Passes::tensors.options.folds_in_each_call;
}();

template <class Passes, int K>
inline constexpr buffer_positions<Passes::template kernel<K>.parameters.buffer_count()>
    buffer_positions_of{Passes::template kernel<K>.parameters.borrow()};

template <class Passes, int K>
struct compiled_kernel {
  static constexpr int original = original_of<Passes, K>;
  static constexpr const auto& kernel = Passes::template kernel<original>;
  static constexpr parameter_array<kernel.parameters.size()> parameters{
      parameters_of_duplicate(kernel.parameters.borrow(), Passes::alike.borrow(), K)};
  static constexpr const auto& own_terms = terms_of<Passes, original>;
  static constexpr kernel_parameters known = parameters.known();
  using code = typename code_spelling<Passes, original, 0>::type;
  using element_type = element_t<kernel.element>;

  static constexpr bool is_nest = !std::is_void_v<code> && kernel.kind != kernel_kind::contraction;
  static constexpr op first = Passes::template first_member<K>.op;

  template <class Set>
  static constexpr kernel_entry matrix_entry() {
    constexpr node n = Passes::template first_member<K>;
    constexpr i64 rows = Passes::tensors.tuples.data[shape_id_of(n.type)].at[n.value];
    return Set::template on_matrices<first, element_type, static_cast<int>(rows)>;
  }

  template <class Set>
  INGOT_DETAIL_INLINE static void run_whole(void* const* buffers) {
    if constexpr (first == op::check)
      run_check<element_type>(opaque_parameters::read(known), buffers);
    else entry<Set>()(known, buffers);
  }

  static constexpr shared_entry share() {
    if constexpr (first == op::call)
      return entry_of_call<typename Passes::template called<original>>();
    else return nullptr;
  }

  template <class Set>
  static constexpr kernel_entry entry() {
    if constexpr (is_on_matrices(first)) return matrix_entry<Set>();
    else if constexpr (is_fourier(first))
      return Set::template fourier<first, element_type, fourier_parameters::samples_in(known)>();
    else if constexpr (first == op::attend) return Set::template attention<element_type>;
    else if constexpr (first == op::check || is_opaque(first))
      return &run_opaque<first, element_type>;
    else if constexpr (first == op::custom)
      return &run_by_hand<Passes::template called<original>::target.of>;
    else if constexpr (first == op::call) return &run_alone<share()>;
    else if constexpr (kernel.kind != kernel_kind::contraction) return nest_entry<Set, code>;
    else
      return &run_product<Set, element_type, kernel.method, kernel.shapes, code,
                          typename code_spelling<Passes, original, 1>::type,
                          typename code_spelling<Passes, original, 2>::type>;
  }

  template <class Set>
  static constexpr kernel_entry prepack() {
    constexpr product_method method = kernel.method;
    constexpr tile_shapes shapes = kernel.shapes;
    if constexpr (kernel.packed_bytes == 0 || (first == op::call && folds_when_prepared<Passes>)) {
      return nullptr;
    } else if constexpr (first == op::call) {
      return &fold_callee<cpu_compiled<typename Passes::template called<original>::source>>;
    } else if constexpr (method == product_method::integer || method == product_method::widening) {
      return &prepack_product<Set, element_type, method, shapes.left, shapes.right>;
    } else {
      constexpr product_kernels<element_type> simd =
          *kernels_for<Set, element_type, method, shapes>;
      return &prepack_product<Set, element_type, method, shapes.left, shapes.right, simd.pack,
                              simd.strip_for(as_product(known).columns())>;
    }
  }

  static constexpr const cpu_executable* callee() {
    if constexpr (first == op::call && kernel.packed_bytes > 0 && folds_when_prepared<Passes>)
      return &cpu_compiled<typename Passes::template called<original>::source>::executable;
    else return nullptr;
  }

  static constexpr parameter_table table() {
    if constexpr (!folds_when_prepared<Passes>) return parameters.table();
    else
      return parameters.table(buffer_positions_of<Passes, original>.at,
                              kernel.parameters.buffer_count());
  }

  static constexpr const char* label() {
    if constexpr (kernel.kind == kernel_kind::call)
      return Passes::template called<original>::target.of->name;
    else return name_of(Passes::plan.kernels.data[K].kind);
  }

  template <class... Set>
  static constexpr launch describe(set_list<Set...>) {
    return {{entry<Set>()...},
            {prepack<Set>()...},
            table(),
            own_terms,
            kernel.scratch_bytes,
            kernel.packed_bytes,
            Passes::plan.kernels.data[K].packed,
            kernel.flops,
            kernel.bytes,
            label(),
            kernel.borders,
            kernel.kind == kernel_kind::contraction,
            kernel.nests[0].form,
            share(),
            kernel.share_bytes,
            callee(),
            kernel.method == product_method::winograd};
  }
};

/// The interface of a graph that runs in slices has the whole tensors. An input is read until the
/// last slice, so no result can take its place.
template <class Source>
struct sliced_interface {
  using of_slice = interface_of<typename cpu_passes<Source>::type>;

  static constexpr auto ports = [] {
    list<port_info> whole =
        describe_ports(differentiated<Source>.borrow(), of_slice::plan.borrow());
    for (port_info& port : whole) port.use.last_read = std::numeric_limits<int>::max();
    return exact_array<port_info, of_slice::value.ports.size>(whole.data);
  }();
  static constexpr call_interface value{ports, of_slice::value.inputs, of_slice::passed, {}, {},
                                        {}};
};

/// The slots of straight-line code that hold one number, and only during a call.
template <class Passes>
struct lone_slots {
  static constexpr int first = Passes::plan.borrow().first_slot();
  static constexpr int buffers = first + Passes::plan.slots.size;
  template <int Buffer>
  static constexpr bool has = Buffer >= first && !Passes::plan.slots.data[Buffer - first].early &&
                              Passes::plan.slots.data[Buffer - first].bytes <= 8;
};

template <class Source>
struct cpu_compiled {
  using passes = typename cpu_passes<Source>::type;
  static constexpr const auto& tensors = passes::tensors;
  static constexpr const auto& plan = passes::plan;

  static constexpr int inputs = tensors.inputs, ports = tensors.ports.size;
  static constexpr int early = plan.early_kernels, kernels = plan.kernels.size;
  static constexpr int buffers = plan.borrow().first_slot() + plan.slots.size;
  static constexpr bool is_dynamic = plan.sizes.size > 0;
  static constexpr bool tiny = passes::tiny, folds = folds_when_prepared<passes>;

  static constexpr exact_array<slot, plan.slots.size> slots{plan.slots.data};
  static constexpr exact_array<unsigned char, tensors.literals.size> literals{
      tensors.literals.data};

  template <int... K, class... Set>
  static constexpr launch as_one_launch(std::integer_sequence<int, K...>, set_list<Set...>) {
    using lone = std::conditional_t<tensors.unrolled, lone_slots<passes>, void>;
    launch all{{&Set::template sequence<lone, compiled_kernel<passes, early + K>...>...},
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

  template <int... K>
  static constexpr auto tables_of(std::integer_sequence<int, K...>) {
    const parameter_table all[] = {compiled_kernel<passes, early + K>::table()..., {}};
    return exact_array<parameter_table, sizeof...(K)>(all);
  }
  template <int Count = kernels - early>
  static constexpr auto joined_tables = tables_of(std::make_integer_sequence<int, Count>{});
  static constexpr constants<parameter_table> joined() {
    if constexpr (tiny && folds) return joined_tables<>;
    else return {};
  }

  static constexpr const call_interface &interface = std::conditional_t < passes::slices.count == 1,
                                        interface_of<passes>, sliced_interface < Source >> ::value;
  static constexpr cpu_executable executable{
      tensors.options.name, interface, slots, launches, early, literals, joined()};
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
