// A rule's pattern has a plain number.
// says: ingot::rule:
// says: constant<2>
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr wildcard<0> a;
constexpr function f{[](const auto& x) { return x * 2; }, with_rules(rules(rule(a * 2, a + a)))};

void call(const tensor<float, 5>& x) { f(x); }
