// The one unit in which the tests of graphs compile the OpenCL backend.
#include "opencl/device_program.hpp"

#include <ingot/backend/opencl/runtime.hpp>
#include <ingot/backend/unscheduled.hpp>

#include "support/interpreter_rounding.hpp"

namespace support {
namespace {

using on_opencl::device_image;

template <class T>
constants<T> span_of(const list<T>& all) {
  return {all.data, all.size};
}

/// The memory of one port in one call.
struct port_memory {
  dtype type{};
  std::vector<unsigned char> bytes;
  std::optional<device_image> image;

  argument fill(const any_tensor& from) {
    bytes.resize(from.values.size() * size_of(type) + 1);
    for (std::size_t i = 0; i < from.values.size(); ++i)
      write_element(type,
                    is_float(type) ? lane_of(type, static_cast<double>(from.values[i]))
                                   : static_cast<lane>(from.values[i]),
                    &bytes[i * size_of(type)]);
    if (!image) return {reinterpret_cast<char*>(bytes.data()), from.sizes.data(), nullptr};
    image->allocate(on_opencl::session_on(nullptr));
    if (image->is_half) image->upload<ingot::half>(floats());
    else image->upload<float>(floats());
    return {reinterpret_cast<char*>(&*image), from.sizes.data(), &device_stride};
  }

  void read(any_tensor& to) {
    if (image && image->is_half) image->download<ingot::half>(floats());
    else if (image) image->download<float>(floats());
    for (std::size_t i = 0; i < to.values.size(); ++i) {
      const lane x = read_element(type, &bytes[i * size_of(type)]);
      to.values[i] = is_float(type) ? std::bit_cast<double>(x) : static_cast<long double>(x);
    }
  }

 private:
  float* floats() { return reinterpret_cast<float*>(bytes.data()); }
};

}  // namespace

struct device_program::state {
  graph g;
  device_setup setup;
  list<port_info> ports = describe_ports(g, unscheduled(g));
  list<int> passed = passed_ports(g);
  list<binding> bindings = describe_bindings(g);
  call_interface interface{span_of(ports),         g.inputs,          span_of(passed),
                           span_of(g.sizes.terms), span_of(bindings), span_of(g.requirements)};
  on_opencl::runtime running{g,
                             interface,
                             {setup.storage, nullptr, setup.max_image_size, setup.max_image_size,
                              setup.max_image_arguments}};

  state(const graph& given, device_setup chosen) : g(copy_of(given)), setup(chosen) {
    for (const callee& c : given.callees) g.callees.push(c);
    g.options.name = "test";
  }

  port_memory memory_for(int p) const {
    const port_info& port = ports[p];
    port_memory made{element_of(g.ports[p].type), {}, {}};
    if (setup.passes_images && made.type == dtype::float32 && port.rank == 4 && port.bytes > 0 &&
        !port.frozen && !g.ports[p].strides && (p >= g.inputs || port.use.written < 0))
      made.image = {{port.sizes[0], port.sizes[1], port.sizes[2], port.sizes[3]},
                    setup.storage == ingot::storage::image_half,
                    {},
                    {}};
    return made;
  }
};

device_program::device_program(const graph& g, device_setup setup)
    : state_(std::make_shared<state>(g, setup)) {}

std::vector<any_tensor> device_program::operator()(std::vector<any_tensor> inputs) const {
  const graph& g = state_->g;
  on_opencl::runtime& running = state_->running;
  std::vector<any_tensor> ports = std::move(inputs);
  ports.resize(g.ports.size);
  std::vector<port_memory> memory(ports.size());
  const auto bind = [&](int p) {
    running.arguments()[p] = (memory[p] = state_->memory_for(p)).fill(ports[p]);
  };

  for (int p = 0; p < g.inputs; ++p) bind(p);
  running.plan();
  for (int p = g.inputs; p < g.ports.size; ++p) {
    i64 count = 1;
    for (int axis = 0; axis < state_->ports[p].rank; ++axis)
      count *= ports[p].sizes.emplace_back(running.size_of_result(p, axis));
    ports[p].values.assign(count, 77);
    bind(p);
  }
  running.run();
  for (int p = 0; p < g.ports.size; ++p) memory[p].read(ports[p]);
  return ports;
}

ingot::statistics device_program::stats() const { return state_->running.stats(); }

std::string device_program::listing() const {
  const passes_run& passes = *state_->running.latest_passes();
  return support::graph_text(passes.g) + passes.memory_notes + passes.source;
}

graph in_float(const graph& g) {
  const auto narrow = [](int type) {
    return element_of(type) == dtype::float64 ? make_type(dtype::float32, type / 16) : type;
  };
  graph made = with_tables_of(g);
  std::vector<int> now(g.size());
  for (int id = 1; id < g.size(); ++id) {
    const node old = g[id];
    node n{old.op, old.type, now[old.a], now[old.b], now[old.c], old.value};
    const dtype wanted = element_of(narrow(n.type));
    if (n.op == op::bitcast) n.a = made.cast(n.a, g.element(old.a));
    else if (n.op != op::literal) n.type = narrow(n.type);
    now[id] = n.op == op::cast ? made.cast(n.a, wanted) : made.cast(made.add(n), wanted);
  }
  for (port p : g.ports) p.type = narrow(p.type), made.ports.push(p);
  for (const int output : g.outputs) made.outputs.push(now[output]);
  made.inputs = g.inputs;
  return made;
}

}  // namespace support
