// Leaves arithmetic among single numbers to the host where it involves `double`, as `1 - rate` does
// for a C++ number. Only its result goes to the device, which then needs no `double`.
//
// A *number* is a constant, a run-time size, an input of one element that is on the host, or a
// pointwise op or a broadcast of numbers.
#pragma once

#include <ingot/backend/interface.hpp>
#include <ingot/backend/opencl/kernels.hpp>
#include <ingot/backend/opencl/scalars.hpp>
#include <ingot/backend/opencl/stage.hpp>

#include <algorithm>
#include <cstring>
#include <map>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

class host_numbers {
  /// When a node's one value is known, the soonest first; `never` if it is no number.
  enum class known : std::uint8_t { at_once, when_prepared, at_each_call, never };

  graph whole_;
  table<known> known_;
  table<int> uploaded_;  ///< The node of each added input.

  known when_known(int id, const call_form& form) const {
    const node n = whole_[id];
    if (n.op == op::constant) return known::at_once;
    if (n.op == op::size) return known::at_each_call;
    if (n.op == op::input) {
      const tuple shape = whole_.shape(id);
      if (shape != reduced_shape(shape, -1) || form.is_step ||
          form.ports[static_cast<std::size_t>(n.value)] != storage::buffer)
        return known::never;
      return whole_.ports.data[n.value].frozen ? known::when_prepared : known::at_each_call;
    }
    if (!has_scalar_form(whole_, id) && n.op != op::reshape && n.op != op::expand)
      return known::never;
    return std::max({known_[n.a], known_[n.b], known_[n.c]});
  }

  /// A cast or a comparison of `double` numbers.
  bool leaves_double(int id) const {
    return known_[id] != known::never && whole_[id].a &&
           whole_.element(whole_[id].a) == dtype::float64 && whole_.element(id) != dtype::float64;
  }

  struct evaluation {
    const graph& g;
    const argument* arguments;
    const i64* sizes;
    std::map<int, i64> values{{0, 0}};

    i64 input(int id) const {
      i64 bits = 0;
      with_element(g.element(id), [&]<class T>(T x) {
        std::memcpy(static_cast<void*>(&x), arguments[g[id].value].data, sizeof x);
        bits = is_float(dtype_v<T>) ? std::bit_cast<i64>(convert<double>(x)) : convert<i64>(x);
      });
      return bits;
    }

    i64 compute(int id) {
      const node n = g[id];
      if (n.op == op::constant) return n.value;
      if (n.op == op::size)
        return cast_constant(value_of(n.value, sizes), dtype::int64, g.element(id));
      if (n.op == op::input) return input(id);
      return is_movement(n.op) ? of(n.a) : scalar_result(g, id, of(n.a), of(n.b), of(n.c));
    }

    i64 of(int id) {
      if (!values.contains(id)) values.emplace(id, compute(id));
      return values[id];
    }
  };

  int stand_in(graph& g, int id) {
    if (known_[id] == known::at_once)
      return g.add({op::constant, whole_[id].type, 0, 0, 0, evaluation{whole_, {}, {}}.of(id)});
    uploaded_.push_back(id);
    const int input =
        add_input(g, whole_.element(id), {}, false, known_[id] == known::when_prepared);
    return broadcast_to(g, input, whole_.shape_id(id));
  }

 public:
  /// Returns the graph with a constant or an input for each number that leaves `double`. Those
  /// inputs come after the caller's, so the ports of the results move up.
  graph take_from(graph simplified, const call_form& form) {
    whole_ = std::move(simplified);
    graph g = with_tables_of(whole_);
    for (const unsigned char byte : whole_.literals) g.literals.push(byte);
    for (const callee& c : whole_.callees) g.callees.push(c);
    for (int p = 0; p < whole_.inputs; ++p) g.ports.push(whole_.ports[p]);

    known_ = table<known>(whole_.size(), known::at_once);
    table<int> now(whole_.size());
    for (int id = 1; id < whole_.size(); ++id) {
      known_[id] = when_known(id, form);
      if (leaves_double(id)) now[id] = stand_in(g, id);
    }
    for (int p = whole_.inputs; p < whole_.ports.size; ++p) g.ports.push(whole_.ports[p]);
    for (int id = 1; id < whole_.size(); ++id) {
      node n = whole_[id];
      n.a = now[n.a], n.b = now[n.b], n.c = now[n.c];
      if (n.op == op::store && n.value >= whole_.inputs) n.value += count();
      if (!now[id]) now[id] = g.add(n);
    }
    for (const int output : whole_.outputs) g.outputs.push(now[output]);
    compact(g);
    return g;
  }

  /// Of the added inputs.
  int count() const { return uploaded_.count(); }

  /// The caller's number for a port of the new graph, or -1 for an added input.
  i64 callers_port(i64 port) const {
    return port < whole_.inputs ? port : port < whole_.inputs + count() ? -1 : port - count();
  }

  /// Writes the element of an added input.
  void compute(i64 port, const argument* arguments, const i64* sizes, void* to) const {
    const int id = uploaded_[port - whole_.inputs];
    const i64 bits = evaluation{whole_, arguments, sizes}.of(id);
    with_element(whole_.element(id), [&]<class T>(T x) {
      x = is_float(dtype_v<T>) ? convert<T>(std::bit_cast<double>(bits)) : convert<T>(bits);
      std::memcpy(to, &x, sizeof x);
    });
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
