// A training step of a network with two convolutions.
#include "cnn.hpp"
#include "training.hpp"

namespace bench {
namespace {

const entries all({{"train cnn 16-32", "ingot", train<cnn, 64, 1, 28, 28>}}, describe_ingot());

}  // namespace
}  // namespace bench
