// A struct argument holds an image.
// says: pass it on its own
#include <ingot/opencl.hpp>

using namespace ingot;

struct stereo {
  image<float, 1, 3, 2, 2> left, right;
};

constexpr function disparity = [](const auto& eyes) { return eyes.left - eyes.right; };

void call(const stereo& eyes) { disparity(eyes); }
