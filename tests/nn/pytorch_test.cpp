// Each layer's names, values and gradients against PyTorch's, eagerly and in a body.
#include "nn/check_layer.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch">;
constexpr auto in_training = [](auto& layer, const auto& x) { return layer(x, nn::training); };

}  // namespace

TEST_CASE("convolutions") {
  check_layer<nn::conv1d<4, 6, 3, {.stride = 2, .padding = 2, .dilation = 2, .groups = 2}>,
              tensor<float, 2, 4, 9>>("conv1d");
  check_layer<
      nn::conv2d<
          4, 6, {3, 2},
          {.stride = {2, 1}, .padding = {1, 0}, .dilation = {1, 2}, .groups = 2, .bias = false}>,
      tensor<float, 2, 4, 5, 6>>("conv2d");
}

TEST_CASE("a transposed convolution, and a slope for each channel") {
  check_layer<
      nn::conv_transpose1d<
          4, 6, 3, {.stride = 2, .padding = 1, .dilation = 2, .groups = 2, .output_padding = 1}>,
      tensor<float, 2, 4, 5>>("conv_transpose1d");
  check_layer<nn::prelu<3>, tensor<float, 2, 3, 4>>("prelu");
}

TEST_CASE("a transposed convolution of images") {
  check_layer<nn::conv_transpose2d<4, 6, {3, 2},
                                   {.stride = {2, 3},
                                    .padding = {1, 0},
                                    .dilation = {1, 2},
                                    .groups = 2,
                                    .output_padding = {1, 2}}>,
              tensor<float, 1, 4, 2, 3>>("conv_transpose2d");
}

TEST_CASE("a convolution of volumes") {
  check_layer<
      nn::conv3d<4, 2, {3, 2, 1},
                 {.stride = {2, 1, 2}, .padding = {1, 0, 1}, .dilation = {1, 2, 1}, .groups = 2}>,
      tensor<float, 2, 4, 3, 4, 2>>("conv3d");
}

TEST_CASE("group norm and instance norm") {
  check_layer<nn::group_norm<2, 6, {.eps = 0.1}>, tensor<float, 2, 6, 3>>("group_norm");
  check_layer<nn::instance_norm<3, {.eps = 0.1, .affine = true}>, tensor<float, 2, 3, 2, 3>>(
      "instance_norm");
}

TEST_CASE("the layers that hold nothing, around one that has a gradient") {
  using layers = nn::sequential<
      nn::unflatten<1, 8, 2, -1>, nn::group_norm<2, 8, {.eps = 0.1, .affine = false}>, nn::prelu<8>,
      nn::pixel_shuffle<2>, nn::hardswish, nn::upsample<{.size = {5, 7}, .mode = "bilinear"}>,
      nn::mish, nn::adaptive_avg_pool2d<2, 3>, nn::instance_norm<2, {.eps = 0.1}>, nn::selu,
      nn::hardsigmoid>;
  check_layer<layers, tensor<float, 1, 48>>("stateless");
}

TEST_CASE("an embedding, with an index that repeats") {
  check_layer<nn::embedding<7, 3>, tensor<i64, batch, 3>>("embedding");
}

TEST_CASE("layer norm and RMS norm, where eps matters") {
  check_layer<nn::layer_norm<5, {.eps = 0.1}>, tensor<float, 3, 5>>("layer_norm");
  check_layer<nn::rms_norm<5>, tensor<float, 3, 5>>("rms_norm");
}

TEST_CASE("batch norm, in inference and in training") {
  check_layer<nn::batch_norm<3, {.eps = 0.01}>, tensor<float, 2, 3, 2, 4>>("inference");
  check_layer<nn::batch_norm<3, {.momentum = 0.3}>, tensor<float, 4, 3, 5>>("training",
                                                                            in_training);
  check_layer<nn::batch_norm<3>, tensor<float, batch, 3>>("rows", in_training);
}

TEST_CASE("recurrent cells") {
  using state = tensor<float, 2, 5>;
  check_layer<nn::gru_cell<3, 5>, tensor<float, 2, 3>, state>("gru");
  check_layer<nn::lstm_cell<3, 5>, tensor<float, 2, 3>, state, state>(
      "lstm", [](auto& cell, const auto&... x) {
        const auto [h, c] = cell(x...);
        return concat<-1>(h, c);
      });
}
