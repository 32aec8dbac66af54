// Each of two rules undoes the other.
// says: ingot::rule: the rules cycle
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr wildcard<0> a;
constexpr function f{[](const auto& x) { return x + x; },
                     with_rules(rules(rule(a + a, a* constant<2>), rule(a* constant<2>, a + a)))};

void call(const tensor<float, 5>& x) { f(x); }
