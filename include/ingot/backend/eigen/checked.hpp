// A `checked` function: runs each call on its backend and on Eigen, and compares the two.
#pragma once

#include <ingot/backend/eigen/instance.hpp>

#include <memory>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// What one backend wrote to one port, kept from the caller until both agree.
class trial_output {
  std::unique_ptr<char[]> bytes_;

 public:
  argument given{};

  trial_output() = default;
  /// An input that is updated starts with the caller's elements.
  trial_output(const port_info& port, dtype type, const argument& original, bool is_input)
      : bytes_(new char[static_cast<std::size_t>(dense_bytes(port, original)) + 1]),
        given{bytes_.get(), original.sizes, nullptr} {
    if (is_input)
      on_eigen::store(type, layout(port, given), given.data,
                      on_eigen::load(type, layout(port, original), original.data));
  }

  static on_eigen::array layout(const port_info& port, const argument& of) {
    tuple shape{};
    for (int i = 0; i < port.rank; ++i) shape.push(of.sizes[i]);
    return on_eigen::laid_out(shape, of.strides);
  }
};

/// Integers must be equal. Floats may differ by a share of the output's largest element, which the
/// order of a sum and a fused multiply-add stay well within.
inline void compare_outputs(const char* function, int port, int inputs, const port_info& info,
                            dtype type, const argument& got, const argument& wanted,
                            bool rounds_values) {
  const on_eigen::array a = on_eigen::load(type, trial_output::layout(info, got), got.data);
  const on_eigen::array b = on_eigen::load(type, trial_output::layout(info, wanted), wanted.data);
  const auto value = [&](const on_eigen::array& x, i64 i) {
    return is_float(type) ? x.lanes<double>()[i] : static_cast<double>(x.lanes<i64>()[i]);
  };
  double scale = 0;
  for (i64 i = 0; i < b.count(); ++i)
    if (is_finite(value(b, i))) scale = std::fmax(scale, std::fabs(value(b, i)));
  const double share = rounds_values            ? 3e-2
                       : type == dtype::float64 ? 1e-9
                       : type == dtype::float32 ? 1e-4
                       : type == dtype::float16 ? 4e-3
                                                : 3e-2;
  for (i64 i = 0; i < b.count(); ++i) {
    const double x = value(a, i), y = value(b, i);
    if (is_float(type) ? is_nan(x) == is_nan(y) &&
                             (is_nan(x) || x == y || std::fabs(x - y) <= share * (scale + 0.01))
                       : a.lanes<i64>()[i] == b.lanes<i64>()[i])
      continue;
    fail(
        "ingot: checked function \"%s\": element %lld of %s %d is %.9g, but the eigen backend "
        "gives %.9g",
        function, 0LL + i, port < inputs ? "input" : "result", port < inputs ? port : port - inputs,
        x, y);
  }
}

template <class Source, class Instance>
class checked_instance : public Instance {
  using reference = eigen_instance<Source>;

 public:
  using Instance::Instance;

  void run() {
    constexpr const call_interface& interface = reference::interface;
    constexpr int count = interface.ports.size;
    argument* const own = this->arguments();
    bool staged[count + 1];
    find_staged_results(interface, own, staged);

    reference second{eigen{}};
    argument original[count + 1];
    trial_output first_outputs[count + 1], second_outputs[count + 1];
    for (int p = 0; p < count; ++p) {
      second.arguments()[p] = original[p] = own[p];
      if (interface.ports.data[p].use.written < 0) continue;
      const dtype type = element_of(reference::g.ports[p].type);
      first_outputs[p] = {interface.ports.data[p], type, own[p], p < interface.inputs};
      second_outputs[p] = {interface.ports.data[p], type, own[p], p < interface.inputs};
      own[p] = first_outputs[p].given, second.arguments()[p] = second_outputs[p].given;
    }
    Instance::plan(), Instance::run();
    second.plan(), second.run();
    // Where values are rounded in each call, a last bit can change which way one goes.
    constexpr bool is_dynamic = rounds_activations(Source::value.borrow());
    bool rounds_values = is_dynamic;
    if constexpr (requires { this->stores_halves(); }) rounds_values |= this->stores_halves();

    for (int p = 0; p < count; ++p)
      if (first_outputs[p].given.data)
        compare_outputs(reference::g.options.name, p, interface.inputs, interface.ports.data[p],
                        element_of(reference::g.ports[p].type), own[p], second.arguments()[p],
                        rounds_values);
    for (int p = 0; p < count; ++p) {
      if (first_outputs[p].given.data) deliver(interface.ports.data[p], original[p], own[p].data);
      own[p] = original[p];
    }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
