// An equation has too few labels for an operand.
// says: ingot::einsum: a term
#include <ingot/ingot.hpp>

using namespace ingot;

void product(const tensor<float, 2, 2, 2>& x) { tensor y = einsum<"ij,jk->ik">(x, x); }
