// Printing tensors to streams.
#include <doctest/doctest.h>

#include <ingot/io.hpp>
#include <iomanip>
#include <sstream>

using namespace ingot;

namespace {

std::string printed(const auto&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

}  // namespace

TEST_CASE("each axis is a pair of brackets, and columns line up") {
  CHECK(printed(tensor<float>(0.5F)) == "0.5");
  CHECK(printed(tensor<float, 3>{1, 2, 3}) == "[1, 2, 3]");
  CHECK(printed(tensor<float, 2, 2>{{1, -20}, {3, 4}}) == "[[  1, -20],\n [  3,   4]]");
  CHECK(printed(tensor<float, 2, 2, 1>{{{1}, {2}}, {{3}, {4}}}) ==
        "[[[1],\n  [2]],\n\n [[3],\n  [4]]]");
}

TEST_CASE("bytes print as numbers, bools as words, and int64 in full") {
  CHECK(printed(tensor<std::int8_t, 2>{65, -3}) == "[65, -3]");
  CHECK(printed(tensor<std::uint8_t, 1>{200}) == "[200]");
  CHECK(printed(tensor<bool, 2>{true, false}) == "[ true, false]");
  CHECK(printed(tensor<std::int64_t>(9007199254740993)) == "9007199254740993");
  CHECK(printed(tensor<half, 2>{1.5, 1e6}) == "[1.5, inf]");
}

TEST_CASE("an empty tensor prints its brackets") {
  CHECK(printed(tensor<float, 0>()) == "[]");
  CHECK(printed(tensor<float, dim<"rows">, 3>()) == "[]");
}

TEST_CASE("views and expressions print their values") {
  const float memory[] = {1, 2, 3};
  CHECK(printed(strided_view<const float, 2>(memory + 2, {-2})) == "[3, 1]");
  CHECK(printed(view<const float, 3>(memory) * 2) == "[2, 4, 6]");
}

TEST_CASE("numbers take the stream's format, which stays as it was") {
  CHECK(printed(std::fixed, std::setprecision(2), tensor<double, 2>{1, 0.126}, ' ', 0.5) ==
        "[1.00, 0.13] 0.50");
}

TEST_CASE("a large tensor shows only the ends of its long axes") {
  tensor<std::int32_t, 2, 600> x;
  for (int i = 0; i < 600; ++i) x(0, i) = i;
  CHECK(printed(x) ==
        "[[  0,   1,   2, ..., 597, 598, 599],\n [  0,   0,   0, ...,   0,   0,   0]]");
}
