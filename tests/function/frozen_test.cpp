// What programs keep of a snapshot, what they share, and what they must not.
#include <optional>
#include <thread>

#include "support/allocations.hpp"
#include "support/isa.hpp"
#include "support/system.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 4>;
using square = tensor<float, 384, 384>;
using some_rows = tensor<float, batch, 384>;
using two_rows = tensor<float, 2, 384>;
using vec = tensor<float, 3>;

/// The memory that was allocated since it was made, in units of a `square`. The rest of a program
/// is rounded away.
struct weight_meter {
  long before = most_bytes_held = bytes_held.load();

  long in_weights(long bytes) const { return (bytes - before + 1000) / (384 * 384 * 4); }
  long now() const { return in_weights(bytes_held); }
  long most() const { return in_weights(most_bytes_held); }
};

constexpr function doubled = [](const auto& w, const auto& x) { return linear(x, w * 2); };

ref::array doubled_product(const square& w, const auto& x) {
  return ref::matmul(read(x), ref::transpose(read(tensor(w * 2))));
}

struct chain {
  std::array<square, 3> w;
  constexpr auto operator()(const auto& x) const {
    return linear(linear(linear(x, w[0] * 2), w[1] * 2), w[2] * 2);
  }
};

struct large_table {
  tensor<float, 1 << 15, 64> table;
  constexpr auto operator()(const auto& ids) const { return index_select<0>(table, ids); }
};

std::atomic<int> negations = 0;
constexpr auto counted_negation = [](auto out, auto in) {
  ++negations;
  for (int i = 0; i < 3; ++i) out(i) = -in(i);
};
constexpr function plus_negated = [](const auto& w, const auto& x) {
  return x + custom_kernel<vec>(counted_negation, w) * 2;
};

struct offsets {
  vec w;
  square unused;
  constexpr auto operator()(const auto& x) const { return plus_negated(w, x); }
};

}  // namespace

TEST_CASE("programs of different sizes keep one packed copy, which ends with the last of them") {
  const auto w = sample<square>();
  const auto few = sample<two_rows>();
  const auto many = sample<some_rows>(batch(3));
  const weight_meter held;
  {
    std::optional shared = frozen(w);
    std::optional first = prepare(doubled, *shared, few);
    CHECK(held.now() == 2);
    const weight_meter more;
    auto second = prepare(doubled, *shared, many);
    CHECK(more.most() == 0);
    shared.reset();
    CHECK(held.now() == 1);
    CHECK(agrees((*first)(few), doubled_product(w, few), 1e-5));
    first.reset();
    CHECK(agrees(second(many), doubled_product(w, many), 1e-5));
  }
  CHECK(bytes_held - held.before < 2000);
}

TEST_CASE("a barrier and a loop share packed weights with a plain program") {
  static constexpr function barrier{[](const auto& w, const auto& x) { return doubled(w, x); },
                                    precompile};
  constexpr function nested = [](const auto& w, const auto& x) {
    const auto step = [&](const auto& h, const auto&) {
      return std::tuple{barrier(w, h) / 64, none};
    };
    return std::get<0>(scan(step, barrier(w, x), arange<int, 2>()));
  };
  const auto w = sample<square>();
  const auto x = sample<two_rows>();
  const weight_meter held;
  std::optional shared = frozen(w);
  auto looped = prepare(nested, *shared, x);
  auto plain = prepare(doubled, *shared, x);
  shared.reset();
  CHECK(held.now() == 1);
  two_rows out;
  CHECK(allocations_in([&] { looped.into(out, x); }) == 0);
  CHECK(agrees(out, read(tensor(plain(plain(plain(x)) / 64) / 64)), 1e-5));
}

TEST_CASE("freeze makes no copy of the model, and its temporaries take turns") {
  const chain m{{sample<square>(), sample<square>(), sample<square>()}};
  const weight_meter held;
  auto net = freeze(m, two_rows());
  CHECK(held.most() == 4);
  CHECK(held.now() == 3);
}

TEST_CASE("a tensor that calls read is kept once, and is not the model's own") {
  constexpr function rows_of = [](const auto& w, const auto& ids) {
    return index_select<0>(w, ids);
  };
  large_table model;
  model.table(5, 0) = 7;
  const tensor<int, 1> ids{5};
  auto borrowed = freeze(model, ids);
  auto shared = std::optional(frozen(model.table));
  model.table(5, 0) = 8;
  const weight_meter more;
  auto sharing = prepare(rows_of, *shared, ids);
  CHECK(more.most() == 0);
  shared.reset();
  CHECK(borrowed(ids)(0, 0) == 7);
  CHECK(sharing(ids)(0, 0) == 7);
}

TEST_CASE("a value is computed once while a program has it, also by threads that prepare at once") {
  const auto shared = frozen(vec{1, 2, 3});
  const vec x{10, 10, 10};
  negations = 0;
  {
    std::array<std::optional<decltype(prepare(plus_negated, shared, x))>, 4> programs;
    std::array<std::thread, 4> threads;
    for (std::size_t i = 0; i < 4; ++i)
      threads.at(i) = std::thread([&, i] { programs.at(i) = prepare(plus_negated, shared, x); });
    for (std::thread& each : threads) each.join();
    CHECK(negations == 1);
    for (auto& each : programs) CHECK(holds(each ? (*each)(x) : x, {8, 6, 4}));
  }
  CHECK(holds(prepare(plus_negated, shared, x)(x), {8, 6, 4}));
  CHECK(negations == 2);
}

TEST_CASE("a snapshot at the address of an earlier one has its own values") {
  const vec x{10, 10, 10};
  std::vector<decltype(prepare(plus_negated, frozen(x), x))> programs;
  programs.reserve(4);
  for (int i = 0; i < 4; ++i) programs.push_back(prepare(plus_negated, frozen(vec{i, 0, 0}), x));
  for (std::size_t i = 0; i < 4; ++i) CHECK(programs[i](x)(0) == 10 - 2 * static_cast<float>(i));
}

TEST_CASE("values that differ in a constant, a literal or a second snapshot are not shared") {
  constexpr function f = [](auto k, auto first, const auto& a, const auto& b, const auto& x) {
    return x + (a * k.value + b * vec{first.value, 0, 0});
  };
  const auto a = frozen(vec{1, 2, 3}), b = frozen(vec{100, 0, 0});
  const vec x;
  auto usual = prepare(f, constant<3>, constant<5>, a, b, x);
  const auto result = [&](auto k, auto first, const auto& left, const auto& right) {
    return prepare(f, k, first, left, right, x)(k, first, x);
  };
  CHECK(holds(usual(constant<3>, constant<5>, x), {503, 6, 9}));
  CHECK(holds(result(constant<4>, constant<5>, a, b), {504, 8, 12}));
  CHECK(holds(result(constant<3>, constant<6>, a, b), {603, 6, 9}));
  CHECK(holds(result(constant<3>, constant<5>, a, a), {8, 6, 9}));
  CHECK(holds(result(constant<3>, constant<5>, b, a), {305, 0, 0}));
}

TEST_CASE("a program that flushes denormals does not lend its values to one that does not" *
          doctest::skip(always_flushes || is_webassembly)) {
  constexpr function f = [](const auto& w, const auto& x) { return x * (w * w); };
  const auto w = frozen(vec{0x1p-70F, 1, 1});
  const vec x{0x1p100F, 0, 0};
  auto flushing = prepare(cpu{.flush_denormals = true}, f, w, x);
  CHECK(flushing(x)(0) == 0);
  CHECK(prepare(f, w, x)(x)(0) == 0x1p-40F);
}

TEST_CASE("a matrix and its transpose are packed apart") {
  constexpr function f = [](const auto& w, const auto& x) { return matmul(x, w * 2); };
  const auto w = sample<square>();
  const auto x = sample<two_rows>();
  const auto shared = frozen(w);
  const auto turned = prepare(doubled, shared, x);
  CHECK(agrees(prepare(f, shared, x)(x), ref::matmul(read(x), read(tensor(w * 2))), 1e-5));
}

TEST_CASE("a bad frozen index fails each prepare, also inside a barrier") {
  static constexpr function pick{
      [](const auto& x, const auto& ids) { return index_select<0>(x, ids); }, precompile};
  constexpr function f = [](const auto& ids, const auto& x) { return pick(x, ids); };
  const auto bad = frozen(tensor<int, 2>{0, 3});
  for (int i = 0; i < 2; ++i) CHECK(fails([&] { prepare(f, bad, vec()); }, {"index 3"}));
  CHECK(holds(prepare(f, frozen(tensor<int, 2>{2, 0}), vec())(vec{4, 5, 6}), {6, 4}));
}

TEST_CASE("a stream computes a value once, for one frame and for many, and drops its snapshot") {
  const tensor<float, batch, 3> x(batch(4));
  const weight_meter held;
  negations = 0;
  auto net = stream<0>(frozen(offsets{{1, 2, 3}, {}}), x);
  CHECK(negations == 1);
  CHECK(held.now() == 0);
  CHECK(net(x)(3, 2) == -6);
  CHECK(holds(net(tensor<float, batch, 3>(batch(1))), {-2, -4, -6}));
}

TEST_CASE("rounded weights are kept once for one row and for several, and only packed") {
  constexpr function f = [](const auto& w, const auto& x) { return linear(x, w); };
  using tall = tensor<float, 8 * 384, 384>;
  const weight_meter held;
  std::optional shared = frozen<precision::int8>(tall());
  const auto one = prepare(f, *shared, tensor<float, 1, 384>());
  const auto several = prepare(f, *shared, some_rows(batch(2)));
  shared.reset();
  CHECK(held.now() < 4);  // One copy takes 2.
}
