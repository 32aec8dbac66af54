// A custom rule: trades the overflow that ingot's own rules keep for a result and fewer ops.
#include <cstdio>
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr wildcard<0> a;
constexpr wildcard<1> b;

constexpr auto logarithms = rules(rule(exp(a) * exp(b), exp(a + b)),  //
                                  rule(log(exp(a)), a, is_floating_point(a)));

constexpr auto joint = [](const auto& log_p, const auto& log_q) {
  return log(exp(log_p) * exp(log_q));
};

int main() {
  const tensor<float> log_p = -80, log_q = -70;
  std::printf("as written: %g\n", item(function{joint}(log_p, log_q)));
  std::printf("rewritten: %g\n", item(function{joint, with_rules(logarithms)}(log_p, log_q)));
}
