// The one unit in which the tests of the passes compile the Eigen backend.
#include "support/interpreter.hpp"

#include <ingot/backend/eigen/run.hpp>
#include <ingot/graph/outline.hpp>
#include <list>

namespace support {
namespace {

/// What `outlined_source` makes at compile time.
class outlined_now {
  graph whole_, calls_;
  std::list<outlined_now> steps_;
  std::vector<const on_eigen::outlined*> bodies_;

 public:
  on_eigen::outlined value{};

  explicit outlined_now(graph whole)
      : whole_(std::move(whole)),
        calls_(whole_.parameters > 0 ? without_loops(whole_) : whole_.borrow()) {
    for (const callee& target : calls_.callees)
      bodies_.push_back(target.is == callee::part::loop
                            ? &steps_.emplace_back(body_of_loop(whole_, target.loop.scan)).value
                            : nullptr);
    value = {&calls_, bodies_.data()};
  }
};

}  // namespace

void run_reference(const graph& g, const i64* sizes, const argument* arguments) {
  run_on_eigen(outlined_now(g.borrow()).value, sizes, arguments);
}

lane read_element(dtype type, const unsigned char* bytes) {
  lane x = 0;
  with_element(type, [&]<class T>(T element) {
    std::memcpy(&element, bytes, sizeof element);
    x = std::bit_cast<lane>(on_eigen::converted<on_eigen::lane_for<T>>(element));
  });
  return x;
}

void write_element(dtype type, lane x, unsigned char* bytes) {
  with_element(type, [&]<class T>(T element) {
    element = on_eigen::converted<T>(std::bit_cast<on_eigen::lane_for<T>>(x));
    std::memcpy(bytes, &element, sizeof element);
  });
}

lane scalar_result(op code, dtype to, dtype from, lane a, lane b, lane c) {
  alignas(lane) unsigned char bytes[4][sizeof(lane)];
  if (code == op::bitcast) return write_element(from, a, bytes[0]), read_element(to, bytes[0]);
  const lane operands[] = {a, b, c};
  std::memcpy(bytes, operands, sizeof operands);
  on_eigen::apply(code, is_float(from), {bytes[3], bytes[0], bytes[1], bytes[2], 1});
  on_eigen::cast_in_place(bytes[3], 1, from, to);
  return std::bit_cast<lane>(bytes[3]);
}

std::optional<std::vector<elements>> try_interpret(const graph& g, const call& given) {
  const size_values size(g.sizes.terms, given.variables);
  std::vector<elements> ports = given.inputs;
  ports.resize(g.ports.size);
  std::vector<std::vector<unsigned char>> bytes(ports.size());
  std::vector<argument> arguments;
  const auto for_each_element = [&](int p, auto visit) {
    const dtype type = element_of(g.ports[p].type);
    for (i64 i = 0; i < std::ssize(ports[p]); ++i)
      visit(type, ports[p][i], &bytes[p][i * size_of(type)]);
  };

  for (int p = 0; p < g.ports.size; ++p) {
    const i64 count = count_of(size(g.tuples.items[g.ports[p].type / 16]));
    if (p < g.inputs && std::ssize(ports[p]) != count) complain("an input has the wrong size");
    ports[p].resize(count), bytes[p].resize(count * size_of(element_of(g.ports[p].type)));
    for_each_element(
        p, [](dtype type, double x, auto* at) { write_element(type, lane_of(type, x), at); });
    arguments.push_back({reinterpret_cast<char*>(bytes[p].data()), nullptr, nullptr});
  }
  try {
    run_reference(g, size.data(), arguments.data());
  } catch (const ingot::error& e) {
    if (std::strstr(e.what(), "out of range")) return {};
    throw;
  }
  for (int p = 0; p < g.ports.size; ++p)
    for_each_element(
        p, [](dtype type, double& x, auto* at) { x = number_in(type, read_element(type, at)); });
  return ports;
}

}  // namespace support
