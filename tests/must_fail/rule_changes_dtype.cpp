// A rule replaces a number with a bool.
// says: ingot::rule: a rule cannot change the element type
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr wildcard<0> a;
constexpr function f{[](const auto& x) { return relu(x); },
                     with_rules(rules(rule(relu(a), a > constant<0>)))};

void call(const tensor<float, 5>& x) { f(x); }
