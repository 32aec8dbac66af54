// The half of the sweep that is compiled under -ffast-math, or one of its parts.
#include "sweep.hpp"

namespace sweep {

outcomes loose_pointwise(const operands<float>& given) { return pointwise<cpu>(given); }
outcomes loose_pointwise(const operands<double>& given) { return pointwise<cpu>(given); }
outcomes loose_rows(const operands<float>& given) { return along_rows<cpu>(given); }
outcomes loose_rows(const operands<double>& given) { return along_rows<cpu>(given); }

}  // namespace sweep
