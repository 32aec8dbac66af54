// Exchange with `std::span`, and with `std::mdspan` in the configurations that have it.
#include <ingot/interop/standard.hpp>

#include "interop/elements.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 8>;

template <class X>
concept spannable = requires { as_span(std::declval<X>()); };

}  // namespace

TEST_CASE("a span has a tensor's own elements, and gives them back to a view") {
  tensor<float, batch, 2> x(batch(3));
  as_span(x).back() = 5;
  CHECK(x(2, 1) == 5);
  CHECK(view<float, 6>(as_span(x)).data() == x.data());
  CHECK(std::same_as<decltype(as_span(std::as_const(x))), std::span<const float>>);
  CHECK(spannable<view<float, 2>>);
  CHECK_FALSE(spannable<tensor<float, 2>>);
  CHECK_FALSE(spannable<strided_view<float, 2>&>);
}

#if defined(__cpp_lib_mdspan) || _GLIBCXX_RELEASE >= 16
TEST_CASE("an mdspan has a tensor's extents, and a view's strides") {
  tensor<float, batch, 2> x(batch(3));
  const auto dense = as_mdspan(x);
  CHECK(std::same_as<decltype(dense),
                     const std::mdspan<float, std::extents<i64, std::dynamic_extent, 2>>>);
  dense[std::array{2, 0}] = 5;
  CHECK((dense.extent(0) == 3 && x(2, 0) == 5));
  CHECK(as_mdspan(strided_view<const float, 2, 3>(x.data(), {1, 2}))[std::array{0, 2}] == 5);
  const tensor<double> one = 4;
  CHECK(shows(as_view(as_mdspan(one)), {4}));
}

TEST_CASE("strides that layout_stride forbids are refused") {
  float m[6] = {};
  CHECK(fails([&] { return as_mdspan(strided_view<float, 2>(m + 1, {-1})); }, {"axis 0", "-1"}));
  CHECK(fails([&] { return as_mdspan(strided_view<float, 2, 3>(m, {1, 1})); }, {"axes 0 and 1"}));
}

TEST_CASE("an mdspan of any layout is seen in place") {
  float m[] = {1, 2, 3, 4, 5, 6};
  const std::mdspan<float, std::extents<int, 2, 3>> right(m);
  const std::mdspan<const float, std::dextents<std::size_t, 2>, std::layout_left> left(m, 2, 3);
  const std::mdspan corners(m, std::layout_stride::mapping(std::extents(2, 2), std::array{4, 1}));
  CHECK(std::same_as<decltype(as_view(right)), view<float, 2, 3>>);
  CHECK(&as_view(right)(1, 2) == m + 5);
  CHECK(shows(as_view<batch, 3>(left), {1, 3, 5, 2, 4, 6}));
  CHECK(shows(as_view(corners), {1, 2, 5, 6}));
  CHECK(fails([&] { return as_view<batch, 2>(left); }, {"axis 1 has 3", "2"}));
}
#endif
