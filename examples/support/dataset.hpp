// Holds one part of Fashion-MNIST, and hands it out in shuffled batches.
#pragma once

#include <cstdint>
#include <cstring>
#include <ingot/tensor.hpp>
#include <string>
#include <utility>
#include <vector>

#include "idx_file.hpp"

class dataset {
  static constexpr int side = 28, pixels = side * side, classes = 10, batch_size = 64;

  /// Sized at run time, because the last batch is smaller.
  static constexpr auto batch = ingot::dim<"batch", batch_size>;

 public:
  struct batch_views {
    ingot::view<const float, batch, pixels> images;  // from 0 to 1
    ingot::view<const std::int64_t, batch> labels;
  };

  /// Reads the part "train" or "t10k".
  dataset(const std::string& folder, const std::string& part) {
    const std::string stem = folder + "/" + part;
    images_ = idx_file(stem + "-images-idx3-ubyte.gz").read_items({side, side});
    idx_file label_file(stem + "-labels-idx1-ubyte.gz");
    labels_ = label_file.read_items({});
    if (labels_.size() != images_.size() / pixels) {
      label_file.fail(std::to_string(labels_.size()) + " labels for " +
                      std::to_string(images_.size() / pixels) + " images");
    }
    for (const int label : labels_) {
      if (label >= classes) label_file.fail("label " + std::to_string(label) + " is not 0 to 9");
      order_.push_back(order_.size());
    }
  }

  int size() const { return static_cast<int>(order_.size()); }
  int batches() const { return (size() + batch_size - 1) / batch_size; }

  /// Fisher-Yates on Knuth's 64-bit congruential generator: the same order on every platform.
  void shuffle() {
    for (std::size_t left = order_.size(); left > 1; --left) {
      random_ = random_ * 6364136223846793005U + 1442695040888963407U;
      std::swap(order_[left - 1], order_[(random_ >> 32) % left]);
    }
  }

  /// The views are valid until the next call.
  batch_views load_batch(int index) {
    int count = 0;
    for (int i = index * batch_size; i < size() && count < batch_size; ++i, ++count) {
      std::uint8_t image[pixels];  // a local copy cannot overlap the floats, so -O2 vectorises
      std::memcpy(image, &images_[order_[i] * pixels], pixels);
      for (int p = 0; p < pixels; ++p) batch_images_[count * pixels + p] = image[p] * (1.f / 255);
      batch_labels_[count] = labels_[order_[i]];
    }
    return {decltype(batch_views::images)(batch_images_, batch(count)),
            decltype(batch_views::labels)(batch_labels_, batch(count))};
  }

 private:
  std::vector<std::uint8_t> images_, labels_;
  std::vector<std::size_t> order_;
  std::uint64_t random_ = 0;
  alignas(64) float batch_images_[batch_size * pixels] = {};
  std::int64_t batch_labels_[batch_size] = {};
};
