// Indexing by data, and the errors for indices that are out of range.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

const tensor<float, 2, 3> table{{1, 2, 3}, {4, 5, 6}};

}  // namespace

TEST_CASE("gather has the shape of its indices, which may be computed") {
  CHECK(agrees(gather<1>(table, tensor<i64, 1, 4>{{2, 0, 0, 1}}), {{1, 4}, {3, 1, 1, 2}}));
  CHECK(agrees(gather<1>(table, argmax<1>(table, keepdim)), {{2, 1}, {3, 6}}));
}

TEST_CASE("a gather reads through padding, joins and other gathers") {
  constexpr function f = [](const auto& x, const auto& ids) {
    return gather<0>(concat<0>(pad<0, 1, 0>(flatten(transpose(x)), 9), select<0, 0>(x)),
                     gather<0>(ids * 3, ids));
  };
  CHECK(holds(f(table, tensor<i64, 4>{1, 2, 3, 0}), {6, 3, 9, 2}));
}

TEST_CASE("the table and the indices may have run-time sizes, and be empty") {
  constexpr function f = [](const auto& x, const auto& ids) { return index_select<0>(x, ids); };
  const auto x = sample<tensor<float, rows, 20>>(rows(7));
  for (const int n : {0, 1, 18}) {
    const auto ids = sample_ids<tensor<std::int32_t, cols>>(7, cols(n));
    CHECK(agrees(f(x, ids),
                 ref::generate({n, 20}, [&](const ref::ints& p) { return x(ids(p[0]), p[1]); })));
  }
  const tensor<float, rows, 20> empty;
  const tensor<std::int32_t, cols> first(cols(1));
  CHECK(fails([&] { f(empty, first); }, {"index 0", "size 0"}));
}

TEST_CASE("one_hot adds a last axis of int64") {
  const tensor<std::int8_t, 2, 1> ids{{2}, {0}};
  static_assert(std::same_as<dtype_of<decltype(one_hot<3>(ids))>, i64>);
  CHECK(agrees(one_hot<3>(ids), {{2, 1, 3}, {0, 0, 1, 1, 0, 0}}));
  CHECK(fails([] { read(one_hot<3>(tensor<std::int8_t, 2, 1>{{3}, {0}})); }, {"index 3"}));
}

TEST_CASE("an index out of range is found at any position, and named") {
  const tensor<float, 3> x;
  for (const i64 bad : {i64{-1}, i64{3}, i64{-100}, i64{1} << 32, std::numeric_limits<i64>::min()})
    for (const int at : {0, 15, 63, 64, 127, 136}) {
      tensor<i64, 137> ids;
      ids(at) = bad;
      CHECK(fails([&] { read(gather<0>(x, ids)); }, {std::to_string(bad).c_str(), "size 3"}));
    }
}

TEST_CASE("an index is checked even where the result does not read it") {
  const tensor<i64, 2> ids{0, 7};
  CHECK(fails([&] { read(select<0, 0>(index_select<0>(table, ids))); }, {"index 7"}));
  CHECK(fails([&] { read(gather<0>(ones<float, 2>(), ids)); }, {"index 7"}));
  CHECK(fails([&] { read(index_select<0>(tensor<float, 1>(), ids)); }, {"index 7"}));
}
