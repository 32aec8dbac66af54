// `nn::buffer`: a tensor that is saved but not trained.
#pragma once

#include <ingot/storage/tensor.hpp>

namespace ingot::nn {

/// A tensor that `for_each_parameter`, and so `grad` of a model and the optimisers, pass over.
template <detail::element T, detail::extent... Dims>
class buffer : public tensor<T, Dims...> {
  using base = tensor<T, Dims...>;

  friend detail::access;
  INGOT_DETAIL_TAGGED constexpr buffer(detail::access key, detail::trace_node* value)
      : base(key.stand_in<base>(value)) {}

 public:
  static constexpr bool ingot_buffer = true;

  using base::base;
  using base::operator=;
  INGOT_DETAIL_TAGGED constexpr buffer() {}
  INGOT_DETAIL_TAGGED constexpr buffer(const base& value) : base(value) {}
};

}  // namespace ingot::nn
