// ResNet-18, frozen, on one image.
#include "../../examples/models/resnet18.hpp"

#include "support.hpp"

namespace bench {
namespace {

const entries all(
    {
        {"resnet18", "ingot", classify_image<models::resnet18>},
        {"resnet18, two threads", "ingot", classify_image<models::resnet18, 2>},
        {"resnet18, two threads", "one thread", classify_image<models::resnet18>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
