// A rule's replacement has a wildcard that its pattern lacks.
// says: ingot::rule:
// says: unbound
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr wildcard<0> a;
constexpr wildcard<1> b;
constexpr function f{[](const auto& x) { return log(exp(x)); },
                     with_rules(rules(rule(log(exp(a)), b)))};

void call(const tensor<float, 5>& x) { f(x); }
