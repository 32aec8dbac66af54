// What `explain` and INGOT_DEBUG say.
#include "support/guarded.hpp"
#include "support/system.hpp"

using namespace ingot;
using namespace support;

namespace {

// The level is read at the first call.
const int debug_is_set = set_environment("INGOT_DEBUG", "2");

constexpr wildcard<0> a;
constexpr function hidden{[](const auto& w, const auto& x) { return log(exp(matmul(x, w * w))); },
                          named<"hidden">, with_rules(rules(rule(log(exp(a)), a)))};
constexpr function slopes{
    [](const auto& w, const auto& x) { return grad(sum(sin(hidden(w, x))), x); }, named<"slopes">};

using inputs = tensor<float, rows, 32>;

auto make_program() { return prepare(slopes, frozen(tensor<float, 32, 32>()), inputs(rows(4))); }

verdict says(const std::string& text, std::initializer_list<const char*> phrases) {
  for (const char* phrase : phrases)
    if (text.find(phrase) == std::string::npos)
      return failure("no \"%s\" in: %.400s", phrase, text.c_str());
  return {};
}

std::string standard_error_of(const auto& action) { return written_to(stderr, action); }

}  // namespace

TEST_CASE("explain shows nested functions, every kind of rule, early kernels and the memory") {
  CHECK(says(explain(make_program()),
             {"call hidden(", "hidden, as captured", "user 0: log(exp(x0)) -> x0",
              "sin(x0) -> partials(", "kernel 0: map over [32, 32], run once by prepare",
              "kernel 1: contraction over [rows, 32, 32], reducing [2]",
              "fuses  permute, multiply, reduce_sum, cos", "rows * 128 bytes"}));
}

TEST_CASE("explain gives each kernel's lanes and layout, and where it takes single elements") {
  const auto explained = [](auto body, const auto&... x) {
    return explain(prepare(function{body}, x...));
  };
  const std::string lengths =
      explained([](const auto& x) { return sum<1>(x * x); }, tensor<float, rows, 3>(rows(2)));
  CHECK(says(lengths, {"lanes  along axis 0, in runs of rows; shuffles for input 0"}));
  CHECK(!says(lengths, {"single elements"}));
  CHECK(says(explained([](const auto& x) { return 255 - x; }, tensor<std::uint8_t, 8, 100>()),
             {"in runs of 800, 8 bits wide"}));
  CHECK(says(explained([](const auto& x) { return transpose(x) * 2; }, tensor<float, 100, 200>()),
             {"single elements: stores to result 0 with a stride of 100"}));
  CHECK(says(explained([](const auto& x, const auto& y) { return concat<0>(x, y); },
                       tensor<float, 100>(), tensor<float, 50>()),
             {"the [100] from [0]", "the [50] from [100], another piece of kernel 0"}));
  CHECK(says(explained([](const auto& x, const auto& w) { return conv2d(conv2d(x, w), w); },
                       tensor<float, 8, 20, 20>(), tensor<float, 8, 8, 3, 3>()),
             {"in the order [", "in tiles"}));
  const auto enlarged = [](const auto& x, const auto& w) {
    return interpolate<{.scale_factor = 8, .mode = "bilinear"}>(conv2d(x, w));
  };
  CHECK(!says(explained(enlarged, tensor<float, 1, 8, 20, 20>(), tensor<float, 21, 8, 3, 3>()),
              {"single elements: stores to result 0"}));
}

TEST_CASE("INGOT_DEBUG logs each new plan, and the time of each kernel") {
  REQUIRE(debug_is_set == 0);
  auto compiled = make_program();
  const std::string first = standard_error_of([&] { compiled(inputs(rows(9))); });
  CHECK(says(first, {"plan for slopes: rows = 9", "kernel 1: contraction", "kernel 2: contraction",
                     " us ", "GFLOP/s", "GB/s"}));
  const std::string again = standard_error_of([&] { compiled(inputs(rows(4))); });
  CHECK(says(again, {"kernel 1"}));
  CHECK(!says(again, {"plan"}));
}
