// The sharing of a tensor's elements with expressions, across versions and threads.
#include <doctest/doctest.h>

#include <ingot/ingot.hpp>
#include <optional>
#include <thread>
#include <vector>

using namespace ingot;

using large = tensor<float, 100>;

TEST_CASE("each expression keeps the version that it was written with") {
  std::vector<std::optional<decltype(std::declval<large&>() + 0.F)>> kept(4);
  {
    large x;
    for (std::size_t i = 0; i < 3; ++i) x(7) = static_cast<float>(i), kept[i].emplace(x + 0.F);
    kept[3].emplace(kept[0].value());  // NOLINT(bugprone-unchecked-optional-access)
    kept[0].reset();
    x(7) = 9;
  }
  // NOLINTBEGIN(bugprone-unchecked-optional-access)
  CHECK(large(*kept[1])(7) == 1);
  kept[1].reset();
  CHECK(large(*kept[2])(7) == 2);
  CHECK(large(*kept[3])(7) == 0);
  // NOLINTEND(bugprone-unchecked-optional-access)
}

TEST_CASE("threads may read a non-const tensor while others compute with it") {
  constexpr int rounds = 20000;
  large shared;
  shared = 1;
  double totals[3] = {};
  {
    const std::jthread computing([&] {
      for (int i = 0; i < rounds; ++i) totals[0] += item(sum(shared));
    });
    const auto read = [&](double& total) {
      for (int i = 0; i < rounds; ++i) total += shared(3);
    };
    const std::jthread first(read, std::ref(totals[1])), second(read, std::ref(totals[2]));
  }
  CHECK(totals[0] == 100.0 * rounds);
  CHECK(totals[1] == rounds);
  CHECK(totals[2] == rounds);
}
