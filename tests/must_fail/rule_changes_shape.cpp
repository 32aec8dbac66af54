// A rule replaces a pointwise op with a sum.
// says: ingot::rule: a rule cannot change the shape
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr wildcard<0> a;
constexpr function f{[](const auto& x) { return exp(x); }, with_rules(rules(rule(exp(a), sum(a))))};

void call(const tensor<float, 5>& x) { f(x); }
