// Each model that cannot be streamed is refused for its own reason.
#include <doctest/doctest.h>

#include <ingot/ingot.hpp>

using namespace ingot;
using detail::obstacle;

namespace {

constexpr auto frames = dim<"frames">;

template <class Model>
obstacle obstacle_of(Model) {
  using signal = detail::parameter_t<tensor<float, 2, frames>&>;
  using captured =
      detail::capture<detail::model_definition, detail::parameter_t<const Model&>, signal>;
  constexpr obstacle why = detail::stream_plan_of<detail::source_of<captured>>.why;
  return why;
}

constexpr auto add_up = [](const auto& total, const auto& x) {
  return std::tuple{total + x, total};
};

}  // namespace

TEST_CASE("what needs the end of the signal is refused") {
  CHECK(obstacle_of([](const auto& x) { return x - mean<1>(x, keepdim); }) == obstacle::reduction);
  CHECK(obstacle_of([](const auto& x) { return softmax<1>(x); }) == obstacle::reduction);
  CHECK(obstacle_of([](const auto& x) { return matmul(transpose(x), x); }) ==
        obstacle::two_time_axes);
  CHECK(obstacle_of([](const auto& x) { return flip<1>(x); }) == obstacle::from_the_end);
  CHECK(obstacle_of([](const auto& x) { return pad<1, 2, 0>(x, circular); }) ==
        obstacle::from_the_end);
  CHECK(obstacle_of([](const auto& x) { return x / size<1>(x); }) == obstacle::length);
  CHECK(obstacle_of([](const auto& x) {
          return std::get<1>(scan<{.axis = 1, .reverse = true}>(add_up, zeros<float, 2>(), x));
        }) == obstacle::reverse_scan);
  CHECK(obstacle_of([](const auto& x) {
          return x * unsqueeze<1>(std::get<0>(scan<{.axis = 1}>(add_up, zeros<float, 2>(), x)));
        }) == obstacle::last_carry);
}

TEST_CASE("a place that is a share of the signal's length is refused") {
  CHECK(obstacle_of([](const auto& x) {
          return where(arange_like<1>(x) * 2 < size<1>(x), x, 0);
        }) == obstacle::length);
  CHECK(obstacle_of([](const auto& x) { return std::get<0>(chunk<2, 1>(x)); }) == obstacle::length);
  CHECK(obstacle_of([](const auto& x) { return concat<1>(x, x); }) == obstacle::from_the_end);
}

TEST_CASE("what loses the order of frames is refused") {
  CHECK(obstacle_of([](const auto& x) { return flatten(x); }) == obstacle::reshape);
  CHECK(obstacle_of([](const auto& x) { return gather<1>(x, cast<int>(x)); }) ==
        obstacle::indexing);
  CHECK(obstacle_of([](const auto& x) {
          return scatter_add<1>(zeros<float, 2, 9>(), cast<int>(x), x);
        }) == obstacle::indexing);
  CHECK(obstacle_of([](const auto& x) { return x - unsqueeze<1>(select<1, 0>(x)); }) ==
        obstacle::first_frames);
  CHECK(obstacle_of([](const auto& x) { return x + slice<1, 0, none, 2>(x); }) == obstacle::rates);
  CHECK(obstacle_of([](const auto& x) { return std::tuple{x, slice<1, 0, none, 2>(x)}; }) ==
        obstacle::rates);
  CHECK(obstacle_of([](const auto& x) { return std::tuple{x, ones<float, 2>()}; }) ==
        obstacle::timeless_result);
}

TEST_CASE("an assignment to an argument is refused") {
  CHECK(obstacle_of([](auto& x) { return x = x * 2, x + 1; }) == obstacle::assignment);
}

TEST_CASE("what happens only at the end, or what no result needs, is no obstacle") {
  CHECK(obstacle_of([](const auto& x) { return pad<1, 0, 2>(x, circular); }) == obstacle::none);
  CHECK(obstacle_of([](const auto& x) { return std::get<0>(std::tuple{x, sum(x)}); }) ==
        obstacle::none);
}
