// MobileNetV2, frozen, on one image.
#include "../../examples/models/mobilenet_v2.hpp"

#include "support.hpp"

namespace bench {
namespace {

const entries all({{"mobilenet_v2", "ingot", classify_image<models::mobilenet_v2>}},
                  describe_ingot());

}  // namespace
}  // namespace bench
