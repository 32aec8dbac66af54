// One instruction set's entry points, which `runtime/` puts in tables.

template <class Code>
inline constexpr bool has_short_rows = Code::form.short_rows;
template <>
inline constexpr bool has_short_rows<void> = true;

/// Short rows go to the set's `narrower` one, if that is another. Masked accesses would wait for
/// the stores before them, and a second copy of the code would take long to compile.
template <class... Code>
inline constexpr bool left_to_narrower =
    !std::is_same_v<narrower, entries> && (has_short_rows<Code> && ...);

/// One kernel of straight-line code: a nest, or else a check, a solve or a small product.
template <class Kernel>
INGOT_DETAIL_FRAME void run_known(void* const* buffers) {
  if constexpr (!Kernel::is_nest) Kernel::template run_whole<entries>(buffers);
  else nest<typename Kernel::code, true>::run_inline(Kernel::known, buffers);
}

/// The buffers that `Lone` has are variables, so that they can pass between kernels in registers.
template <class Lone, class... Kernel, int... Buffer>
INGOT_DETAIL_FRAME void run_with_locals(void* const* buffers,
                                        std::integer_sequence<int, Buffer...>) {
  alignas(8) char numbers[sizeof...(Buffer)][8];
  void* const own[] = {(Lone::template has<Buffer> ? numbers[Buffer] : buffers[Buffer])...};
  (run_known<Kernel>(own), ...);
}

struct entries {
  static constexpr const isa_traits& traits = isa;

  template <class Code>
  INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY static void loop_nest(kernel_parameters parameters,
                                                                 void* const* buffers) {
    if constexpr (left_to_narrower<Code>) narrower::loop_nest<Code>(parameters, buffers);
    else nest<Code, false>::run_inline(parameters, buffers);
  }

  /// Several kernels as one piece of straight-line code, with their parameters known to the
  /// compiler. `Lone` may be void.
  template <class Lone, class... Kernel>
  INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY static void sequence(
      kernel_parameters, [[maybe_unused]] void* const* INGOT_DETAIL_RESTRICT buffers) {
    if constexpr (left_to_narrower<typename Kernel::code...>)
      narrower::sequence<Lone, Kernel...>({}, buffers);
    else if constexpr (std::is_void_v<Lone>) (run_known<Kernel>(buffers), ...);
    else
      run_with_locals<Lone, Kernel...>(buffers, std::make_integer_sequence<int, Lone::buffers>{});
  }

  /// The same, as part of the caller, which must be compiled for this set. `sequence` must not
  /// call it: g++ does not flatten what lies behind a function that is always inlined.
  template <class... Kernel>
  INGOT_DETAIL_INLINE static void inlined([[maybe_unused]] void* const* buffers) {
    if constexpr (left_to_narrower<typename Kernel::code...>) narrower::inlined<Kernel...>(buffers);
    else (run_known<Kernel>(buffers), ...);
  }

  template <class T, class Table>
  static constexpr product_kernels<T> product_by{&Table::template multiply<T>, &pack_panel<T>,
                                                 panel_width<T>, Table::narrowest};
  template <class T, bool Lanewise, tile_shapes Shapes>
  static constexpr product_kernels<T> product =
      product_by<T,
                 std::conditional_t<Lanewise, lanewise_microkernels<T>, microkernels<T, Shapes>>>;
  template <dtype Weight>
  static constexpr widening_kernels widens = widening<Weight>::kernels;
  template <class T, dtype Left, dtype Right>
  static constexpr auto integers =
      &choose_integer_kernels<T, Left, Right, quad_products, octet_products>;
  template <op Code, class T, int Rows>
  static constexpr kernel_entry on_matrices = &run_on_matrices<Code, T, Rows>;
  /// The widest vectors would need a first pass of radix 16, so a `narrower` set takes over.
  template <op Code, class T, i64 Samples>
  static constexpr kernel_entry fourier() {
    if constexpr (std::is_same_v<narrower, entries>) return &run_fourier<Code, T, Samples>;
    else return narrower::fourier<Code, T, Samples>();
  }
  template <class T>
  static constexpr kernel_entry attention = &attention_kernel<T>::run;
  template <class T, tile_shapes Shapes>
  static constexpr auto small =
      &small_microkernel<T, Shapes.rows, Shapes.columns, Shapes.depth>::run;
  template <class T>
  static constexpr winograd_kernels winograd{&spread_tile<T>, &combine_tiles<T>};
};
