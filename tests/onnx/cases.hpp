// What the generated code uses: a case's files, and the lists of cases that run or are skipped.
#pragma once

#include <ingot/tensor.hpp>
#include <string>
#include <vector>

namespace onnx {

using ingot::detail::dtype;
using ingot::detail::i64;

/// A tensor whose type is known only at run time.
struct array {
  dtype element{};
  std::vector<i64> sizes;
  std::vector<unsigned char> bytes;
};

/// What is wrong with `got`; empty if nothing is.
std::string difference(const array& got, const array& expected);

class case_data {
 public:
  explicit case_data(const std::string& folder);

  /// The input files come first, then the model's weights. Throws if the type is another.
  template <class T, i64... Sizes>
  ingot::view<const T, Sizes...> input(int position) const {
    const void* first = elements(position, ingot::detail::dtype_v<T>, {Sizes...});
    return ingot::view<const T, Sizes...>(static_cast<const T*>(first));
  }

  /// Evaluates the next output, and compares it with its file.
  template <ingot::expression X>
  void expect(X&& value) {
    compare(ingot::tensor(std::forward<X>(value)));
  }

  /// Empty if every output has been given, and was right.
  std::string problems() const;

 private:
  template <class T, auto... Dims>
  void compare(const ingot::tensor<T, Dims...>& result) {
    compare(ingot::detail::dtype_v<T>, {Dims.size...}, result.data());
  }
  void compare(dtype element, std::initializer_list<i64> sizes, const void* first);
  const void* elements(int position, dtype element, std::initializer_list<i64> sizes) const;

  std::vector<array> inputs_, outputs_;
  std::size_t compared_ = 0;
  std::string problems_;
};

/// Registers a check for some cases. `names` are the paths of their folders, with spaces between.
struct run {
  run(const char* names, void (*check)(case_data&));
};

/// Registers why some cases are left out.
struct skip {
  skip(const char* names, const char* reason);
};

}  // namespace onnx
