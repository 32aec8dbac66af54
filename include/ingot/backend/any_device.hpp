// The `device` backend, which compiles a function for all the others and uses one of them.
#pragma once

#include <ingot/backend/cpu/runtime/instance.hpp>
#include <ingot/backend/eigen/instance.hpp>
#include <ingot/backend/opencl/instance.hpp>

#include <string_view>
#include <variant>

namespace ingot {
inline namespace INGOT_DETAIL_ABI {

/// A backend by its name: `cpu`, `eigen`, `opencl` (buffers), `opencl:image`, `opencl:image-half`,
/// or `auto`, which is `opencl` if there is a GPU that can run it and otherwise `cpu`.
class device {
  using choice = std::variant<cpu, eigen, opencl>;

  friend detail::access;
  choice storage_;

  static choice named(std::string_view name) {
    if (name == "auto") return detail::on_opencl::has_gpu() ? choice(opencl{}) : cpu{};
    if (name == "cpu") return cpu{};
    if (name == "eigen") return eigen{};
    if (name == "opencl") return opencl{};
    if (name == "opencl:image") return opencl{.storage = storage::image};
    if (name == "opencl:image-half") return opencl{.storage = storage::image_half};
    detail::fail(
        "ingot::device: there is no device \"%s\"; the names are auto, cpu, eigen, opencl, "
        "opencl:image and opencl:image-half",
        std::string(name).c_str());
  }

 public:
  explicit device(std::string_view name) : storage_(named(name)) {}
};

}  // namespace INGOT_DETAIL_ABI

namespace detail::inline INGOT_DETAIL_ABI {

/// See `backend_traits`.
template <class Source>
class device_instance {
  template <class Backend>
  using on = typename backend_traits<Backend>::template instance<Source>;
  using choice = std::variant<on<cpu>, on<eigen>, on<opencl>>;

  choice chosen_;
  const char* name_ = "";

  void require_on_host(int count) {
    for (int p = 0; p < count && !std::holds_alternative<on<opencl>>(chosen_); ++p)
      if (is_on_device(arguments()[p]))
        fail("ingot: the device \"%s\" cannot take an image (tensor %d of the call); pass a tensor",
             name_, p + 1);
  }

 public:
  static constexpr bool takes_images = true;
  static constexpr int inputs = on<opencl>::inputs;
  static constexpr const port_info* ports = on<opencl>::ports;

  explicit device_instance(const device& options)
      : chosen_(std::visit(
            []<class Backend>(const Backend& own) {
              return choice(std::in_place_type<on<Backend>>, own);
            },
            access::storage(options))),
        name_(
            std::visit([]<class Backend>(const Backend&) { return backend_traits<Backend>::name; },
                       access::storage(options))) {}

  argument* arguments() {
    return std::visit([](auto& own) { return own.arguments(); }, chosen_);
  }
  bool prepare(const frozen_input* origins) {
    require_on_host(inputs);
    return std::visit([&](auto& own) { return prepare_instance(own, origins); }, chosen_);
  }
  void plan() {
    require_on_host(inputs), std::visit([](auto& own) { own.plan(); }, chosen_);
  }
  bool is_planned_for(const argument* given) const {
    return std::visit([&](const auto& own) { return own.is_planned_for(given); }, chosen_);
  }
  i64 size_of_result(int port, int axis) const {
    return std::visit([&](const auto& own) { return own.size_of_result(port, axis); }, chosen_);
  }
  void run() {
    require_on_host(on<eigen>::interface.ports.size);
    std::visit([](auto& own) { own.run(); }, chosen_);
  }
  statistics stats() const {
    return std::visit([](const auto& own) { return own.stats(); }, chosen_);
  }
  bool stores_halves() const {
    const auto* own = std::get_if<on<opencl>>(&chosen_);
    return own && own->stores_halves();
  }
  void describe(program_source& source) const {
    source.backend = name_;
    if (const auto* own = std::get_if<on<opencl>>(&chosen_)) own->describe(source);
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI

template <>
struct detail::backend_traits<device> {
  static constexpr const char* name = "device";
  template <class Source>
  using instance = device_instance<Source>;
};

}  // namespace ingot
