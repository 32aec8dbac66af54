// A stream whose stages run on OpenCL.
#include "generated/streams.hpp"
#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

namespace {

struct filter {
  nn::conv1d<2, 3, 3, {.stride = 2, .padding = 1}> conv;

  constexpr auto operator()(const auto& x, const auto& knob) const {
    return cumsum<1>(tanh(conv(pad<1, 2, 0>(x, reflect))) * knob);
  }
};

}  // namespace

TEST_CASE("a stream equals its model on the whole signal") {
  check_stream<filter, 2, 3, opencl>(1, 2);
}
