// A call on the CPU would have to upload its result unseen.
// says: only OpenCL writes to an image
#include <ingot/opencl.hpp>

using namespace ingot;

constexpr function rectify = [](const auto& x) { return relu(x); };

void use(image<float, 1, 4, 2, 2>& out, const tensor<float, 1, 4, 2, 2>& x) {
  prepare(rectify, x).into(out, x);
}
