// Executes instructions. After inlining, the slots that they name are registers.

/// The values of a nest, by level.
struct registers {
  vec *uniform, *row, *inner;
};

template <int Bits>
INGOT_DETAIL_INLINE vec* slot_of(const registers& r) {
  constexpr level where = value_ref{Bits}.where();
  constexpr int slot = value_ref{Bits}.slot();
  return (where == level::uniform ? r.uniform : where == level::row ? r.row : r.inner) + slot;
}

template <u64 Word, bool Partial>
INGOT_DETAIL_INLINE void step(const registers& r, [[maybe_unused]] const cursor& at) {
  constexpr instruction i = instruction::from(Word);
  if constexpr (i.code == op::load) {
    load<i.type, i.layout, i.detail, Partial>(slot_of<i.to.bits>(r), slot_of<i.a.bits>(r),
                                              slot_of<i.b.bits>(r), at.operands[i.c.bits], at);
  } else if constexpr (i.code == op::store) {
    store<i.type, i.layout, Partial>(slot_of<i.a.bits>(r), at.operands[i.c.bits], at);
  } else if constexpr (i.code == op::none) {
    prefetch<size_of(i.type)>(at.operands[i.c.bits], at);
  } else if constexpr (i.code == op::iota) {
    count_lanes<i.type, i.layout>(slot_of<i.to.bits>(r), at.operands[i.c.bits], at);
  } else if constexpr (i.code == op::constant) {
    const i64* halves = at.constants + 2 * i.c.bits;
    if constexpr (size_of(i.type) == 8)
      broadcast(slot_of<i.to.bits>(r), halves[0] | halves[1] << 32);
    else broadcast(slot_of<i.to.bits>(r), static_cast<std::int32_t>(halves[0]));
  } else {
    pointwise<i.code, i.type, static_cast<dtype>(i.detail), i.layout == lanes::same>(
        slot_of<i.to.bits>(r), slot_of<i.a.bits>(r), slot_of<i.b.bits>(r), slot_of<i.c.bits>(r));
  }
}

template <bool Partial, u64... Word>
INGOT_DETAIL_INLINE void run_block(block<Word...>, [[maybe_unused]] const registers& r,
                                   [[maybe_unused]] const cursor& at) {
  (step < Word, Partial && instruction::from(Word).code >= op::store > (r, at), ...);
}

/// One reduction instruction: its arithmetic, and its slot among the accumulators.
template <u64 Word>
struct accumulator : reduction<instruction::from(Word).code, instruction::from(Word).type> {
  static constexpr instruction i = instruction::from(Word);
  static constexpr int own = i.c.bits, result = i.to.slot();
};

/// Works on one set of accumulators for all the reductions of a phase.
template <class... Each>
struct accumulators {
  using second_stage = double[width];

  INGOT_DETAIL_INLINE static void start([[maybe_unused]] vec* set) {
    (Each::start(set + Each::own), ...);
  }

  template <bool Masked>
  INGOT_DETAIL_INLINE static void add([[maybe_unused]] vec* set,
                                      [[maybe_unused]] const registers& r,
                                      [[maybe_unused]] int valid) {
    (Each::template add < Each::i.detail == instruction::of_product,
     Masked > (set + Each::own, slot_of<Each::i.a.bits>(r), slot_of<Each::i.b.bits>(r), valid),
     ...);
  }

  INGOT_DETAIL_INLINE static void carry(vec* set, second_stage* carried, bool first) {
    (Each::carry(set + Each::own, carried[Each::own], first), ...);
  }
  INGOT_DETAIL_INLINE static void restore(vec* set, second_stage* carried) {
    (Each::restore(set + Each::own, carried[Each::own]), ...);
  }

  INGOT_DETAIL_INLINE static void merge([[maybe_unused]] vec* set,
                                        [[maybe_unused]] const vec* other) {
    (Each::merge(set + Each::own, other + Each::own), ...);
  }
  INGOT_DETAIL_INLINE static void across_lanes([[maybe_unused]] vec* set) {
    (Each::across_lanes(set + Each::own), ...);
  }

  INGOT_DETAIL_INLINE static void deliver([[maybe_unused]] const vec* set,
                                          [[maybe_unused]] vec* row) {
    ((row[Each::result] = set[Each::own],
      row[Each::result + Each::count - 1] = set[Each::own + Each::count - 1]),
     ...);
  }
};
