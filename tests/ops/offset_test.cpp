// `narrow` and `update`, whose start is data.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr i64 lowest = std::numeric_limits<i64>::min(), highest = std::numeric_limits<i64>::max();

}  // namespace

TEST_CASE_TEMPLATE("a window is read, written and differentiated along each axis", Axis,
                   std::integral_constant<int, 0>, std::integral_constant<int, 1>,
                   std::integral_constant<int, 2>) {
  static constexpr int axis = Axis::value, length = axis == 2 ? 67 : 2;
  constexpr function f = [](const auto& x, const auto& start) {
    const auto part = narrow<axis, length>(x, start);
    const auto changed = update<axis>(x, start, 2 * part);
    return std::tuple{part, changed, grad(sum(part * part), x), grad(sum(changed), x)};
  };
  const auto x = sample<tensor<float, 4, 5, 70>>();
  for (const i64 start : {0, 1, 2}) {
    const auto [part, changed, by_part, by_changed] = f(x, tensor<i64>(start));
    const auto inside = [&](const ref::ints& p) -> float {
      return p[axis] >= start && p[axis] < start + length;
    };
    const auto at = [&](const ref::ints& p) { return x(p[0], p[1], p[2]); };
    const auto whole = [](auto element) { return ref::generate({4, 5, 70}, element); };
    CHECK(agrees(part, ref::generate({part.size(0), part.size(1), part.size(2)},
                                     [&](ref::ints p) { return p[axis] += start, at(p); })));
    CHECK(agrees(changed, whole([&](const ref::ints& p) { return at(p) * (1 + inside(p)); })));
    CHECK(agrees(by_part, whole([&](const ref::ints& p) { return 2 * at(p) * inside(p); })));
    CHECK(agrees(by_changed, whole([&](const ref::ints& p) { return 1 + inside(p); })));
  }
}

TEST_CASE("a window that leaves its axis names the first index that does") {
  const tensor<float, 10> x{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  tensor<float, 10> target;
  const tensor<float, 3> part{1, 2, 3};
  CHECK(holds(narrow<0, 3>(x, 7), {7, 8, 9}));
  CHECK(holds(narrow<0, 3>(x, -3), {7, 8, 9}));
  CHECK(holds(narrow<0, 3>(x, -10), {0, 1, 2}));
  for (const i64 start : {i64{8}, i64{10}, i64{11}, i64{-2}, i64{-11}, lowest, highest}) {
    const i64 first = start == 8 ? 10 : start;
    const std::string read_at = "index " + std::to_string(start == -2 ? 10 : first) + " ",
                      written_at = "index " + std::to_string(first) + " ";
    CHECK(fails([&] { let(narrow<0, 3>(x, start)); }, {read_at.c_str(), "size 10"}));
    CHECK(fails([&] { target = update<0>(target, start, part); }, {written_at.c_str(), "size 10"}));
  }
  CHECK(holds(target, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_CASE("a part may have a run-time length, and an empty one any start") {
  constexpr function f = [](const auto& x, const auto& start, const auto& part) {
    return update<0>(x, start, part);
  };
  const auto put = [&](int room, i64 start, int length) {
    tensor<std::int16_t, cols> part(cols(length));
    std::fill_n(part.data(), length, 7);
    return f(tensor<std::int16_t, rows>(rows(room)), tensor<i64>(start), part);
  };
  CHECK(holds(put(4, 1, 2), {0, 7, 7, 0}));
  CHECK(holds(put(2, 99, 0), {0, 0}));
  CHECK(put(0, -5, 0).size() == 0);
  CHECK(fails([&] { put(0, 0, 1); }, {"index 0", "size 0"}));
  CHECK(fails([&] { put(2, 0, 5); }, {"index 2", "size 2"}));
  CHECK(fails([&] { put(2, -1, 5); }, {"index -1", "size 2"}));
}

TEST_CASE("a product reads windows of either factor, frozen or not") {
  constexpr function f = [](const auto& a, const auto& b, const auto& i, const auto& j) {
    return std::tuple{matmul(narrow<0, 20>(a, i), narrow<1, 40>(b, j)),
                      matmul(narrow<0, 20>(a, j), b), matmul(transpose(narrow<1, 16>(b, i)), b)};
  };
  const auto a = sample<tensor<float, 30, 24>>();
  const auto b = sample<tensor<float, 24, 50>>();
  const tensor<i64> i(3), j(9);
  const auto product = [](i64 height, i64 width, auto term) {
    return ref::generate({height, width}, [&](const ref::ints& p) {
      double total = 0;
      for (i64 k = 0; k < 24; ++k) total += term(p[0], p[1], k);
      return total;
    });
  };
  const auto check = [&](const auto& got) {
    const auto& [both, left, turned] = got;
    CHECK(agrees(both,
                 product(20, 40, [&](i64 m, i64 n, i64 k) { return a(m + 3, k) * b(k, n + 9); }),
                 1e-5));
    CHECK(agrees(left, product(20, 50, [&](i64 m, i64 n, i64 k) { return a(m + 9, k) * b(k, n); }),
                 1e-5));
    CHECK(agrees(
        turned, product(16, 50, [&](i64 m, i64 n, i64 k) { return b(k, m + 3) * b(k, n); }), 1e-5));
  };
  check(f(a, b, i, j));
  check(prepare(f, a, frozen(b), i, j)(a, i, j));
}
