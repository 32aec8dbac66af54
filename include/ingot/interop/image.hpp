// `image`: a tensor that lives on an OpenCL device, four channels to a pixel.
#pragma once

#include <ingot/backend/opencl/instance.hpp>
#include <ingot/expression/evaluate.hpp>

namespace ingot {
namespace detail {

template <class T>
concept pixel_element = std::same_as<T, float> || std::same_as<T, half>;

/// Something that is on the host, or is computed there.
template <class X, i64... Sizes>
concept uploadable = !on_device<X> && shaped<X, extent(Sizes)...>;

inline namespace INGOT_DETAIL_ABI {

/// Gives a `device_image` the interface of <ingot/storage/storage.hpp>.
template <class Shape>
struct image_storage {
  static constexpr sizes<Shape> shape{};
  on_opencl::device_image held;

  const on_opencl::device_image* data() const { return &held; }
  static const i64* strides() { return &device_stride; }
  on_opencl::device_image* reserve(const i64*, shared_memory&, int = 0) { return &held; }
  void commit(const i64*, shared_memory&) {}
};

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// A 2D RGBA image of `W * ceil(C / 4)` by `H * N` pixels. Element (n, c, h, w) is lane `c % 4` of
/// the pixel at x = `w * ceil(C / 4) + c / 4` and y = `h * N + n`. To a function it is a tensor of
/// `float`. It has value semantics.
template <detail::pixel_element T, std::int64_t N, std::int64_t C, std::int64_t H, std::int64_t W>
  requires(N > 0 && C > 0 && H > 0 && W > 0)
class image : public detail::typed<float, N, C, H, W> {
  using on_host = tensor<float, N, C, H, W>;
  static constexpr bool is_half = std::same_as<T, half>;
  static constexpr detail::on_opencl::image_shape sizes{N, C, H, W};

  template <class Result>
  static auto like(const Result*) -> Result;
  template <detail::extent... Dims>
    requires(sizeof...(Dims) == 4 && ((Dims.is_fixed() && Dims.size > 0) && ...))
  static auto like(const tensor<float, Dims...>*) -> image<T, Dims.size...>;

 public:
  /// In pixels.
  static constexpr std::int64_t width = detail::on_opencl::size_for(sizes, is_half).width,
                                height = detail::on_opencl::size_for(sizes, is_half).height;

  /// Zeros.
  image() : image(cl_command_queue{}) {}
  /// Zeros, on the device of an in-order queue.
  explicit image(cl_command_queue queue) {
    held().allocate(detail::on_opencl::session_on(queue));
    held().template upload<T>(nullptr);
  }

  /// Uploads a tensor, a view or an expression.
  template <detail::uploadable<N, C, H, W> X>
  explicit image(const X& value, cl_command_queue queue = nullptr) {
    held().allocate(detail::on_opencl::session_on(queue));
    *this = value;
  }

  /// Shares an image of the caller's, which must have this size and format.
  image(cl_mem memory, cl_command_queue queue) { held().adopt(memory, queue); }

  image(const image& other) : detail::typed<float, N, C, H, W>() { held().assign(other.held()); }
  image(image&& other) noexcept : detail::typed<float, N, C, H, W>() { held().take(other.held()); }
  ~image() = default;

  /// Assignment copies pixels and keeps `memory()`, unless the image was moved from. Only an rvalue
  /// that shares a `cl_mem` hands that over, so `frame = image(next, queue)` writes to no frame.
  image& operator=(const image& other) { return held().assign(other.held()), *this; }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it copies to memory that others may hold
  image& operator=(image&& other) {
    if (held().memory && !other.held().is_callers) held().assign(other.held());
    else if (this != &other) held().take(other.held());
    return *this;
  }
  template <detail::uploadable<N, C, H, W> X>
  image& operator=(const X& value) {
    const on_host elements(value);
    if (!held().memory) held().allocate(held().on);
    return held().template upload<T>(elements.data()), *this;
  }

  /// The image keeps its hold on both. Its contents are ready once the queue has reached them.
  cl_mem memory() const { return held().contents(); }
  cl_command_queue queue() const { return held().contents(), held().on->queue.get(); }

  static constexpr bool ingot_on_device = true;
  template <class Result>
  using ingot_like = decltype(like(static_cast<const Result*>(nullptr)));
  opencl ingot_backend() const {
    return {.storage = is_half ? storage::image_half : storage::image,
            .queue = held().on ? held().on->queue.get() : nullptr};
  }

 private:
  friend detail::access;
  static constexpr struct {
    detail::trace_node* node;
  } trace_{};  ///< A body never sees an image.
  detail::image_storage<shape<N, C, H, W>> storage_{{sizes, is_half, {}, {}}};

  /// A result that is yet to be written.
  image(detail::access, detail::trace_node*) {}

  detail::on_opencl::device_image& held() { return storage_.held; }
  const detail::on_opencl::device_image& held() const { return storage_.held; }
};

}  // namespace INGOT_DETAIL_ABI

/// Assignment to a tensor or view downloads.
template <class Target, class T, std::int64_t N, std::int64_t C, std::int64_t H, std::int64_t W>
struct detail::evaluation<Target, image<T, N, C, H, W>> {
  static void run(Target& target, const image<T, N, C, H, W>& value) {
    tensor<float, N, C, H, W> elements;
    access::storage(value).held.template download<T>(elements.data());
    assign(target, elements);
  }
};

}  // namespace ingot
