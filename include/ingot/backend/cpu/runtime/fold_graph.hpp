// Finds what a compiled graph and its callees compute from frozen inputs, and what calls read of
// it.
#pragma once

#include <ingot/backend/cpu/abi/call.hpp>
#include <ingot/backend/cpu/abi/product.hpp>
#include <ingot/backend/cpu/isa/float_control.hpp>
#include <ingot/backend/cpu/runtime/executable.hpp>
#include <ingot/backend/cpu/runtime/folded_memory.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Values, and the steps that compute them. It runs nothing. While it lives, it has the snapshots'
/// locks.
class fold_graph {
  snapshot_locks locks_;

 public:
  /// The place of a value in `values`. The first there stands for none.
  enum value_id : int { none };

  struct step;

  struct value {
    recipe::handle name;  ///< Null for what is this program's alone.
    i64 bytes = 0;
    char* data = nullptr;
    step* maker = nullptr;                 ///< Unless it is given.
    const shared_memory* owner = nullptr;  ///< Of a tensor that may be kept where it lies.
    bool is_static = false;
    bool is_kept = false;
    int readers = 0;  ///< Among the steps that are still to run.
    folded_memory::handle held{};
  };

  /// What a step has as one of its buffers.
  struct use {
    enum class role : std::uint8_t { unused, scratch, input, output };
    role is;
    int buffer;  ///< Its number in the launch.
    value_id value;
  };

  /// An early kernel or a prepack. Its parameters name buffers by their places in `uses`.
  struct step {
    kernel_entry run;
    parameter_copy parameters;
    i64 scratch_bytes;
    int borders;
    step* earlier;
    list<use> uses{};
    bool is_ordered = false;
  };

  /// A pointer that calls read: in a callee's table, or with `none` among the program's buffers.
  struct link {
    value_id table;
    int position;
    value_id target;
  };

  list<value> values{1};
  list<link> links;

  /// `sizes` has the values of the interface's terms, and room for the others.
  INGOT_DETAIL_COLD fold_graph(const cpu_executable& e, int set, i64* sizes,
                               const argument* arguments, const frozen_input* origins)
      : set_(set) {
    list<recipe::handle> snapshots;
    for (int p = 0; p < e.interface.inputs; ++p)
      if (e.interface.ports.data[p].frozen) snapshots.push(locks_.include(*origins[p].snapshot));
    constants_ = snapshots.size > 0 ? snapshots[0] : recipe::handle(new recipe);
    locks_.lock();

    list<value_id> bound(e.buffer_count());
    const recipe::handle* snapshot = snapshots.data;
    for (int p = 0; p < e.interface.inputs; ++p) {
      if (!e.interface.ports.data[p].frozen) continue;
      // A snapshot's tensors never move or change, so within it an address names one.
      const i64 bytes = dense_bytes(e.interface.ports.data[p], arguments[p]);
      char* const data = arguments[p].data;
      bound[p] = add(recipe::of_part(*snapshot++, reinterpret_cast<std::intptr_t>(data), bytes),
                     bytes, data);
      values[bound[p]].owner = origins[p].owner;
      links.push({none, p, bound[p]});
    }
    for (const binding& b : e.interface.bindings)
      if (b.axis == binding::element) keep(bound[b.port]);
    visit(e, sizes, bound, none);
  }

  /// A value that the program has already is not added again.
  INGOT_DETAIL_COLD value_id add(const recipe::handle& name, i64 bytes, const void* data = nullptr,
                                 step* maker = nullptr) {
    for (int i = 0; name.use_count() > 1 && i < values.size; ++i)
      if (values[i].name == name) return static_cast<value_id>(i);
    return static_cast<value_id>(
        values.push({name, bytes, static_cast<char*>(const_cast<void*>(data)), maker}));
  }

  value_id keep(value_id id) {
    values[id].is_kept = id != none && !values[id].is_static;
    return id;
  }

 private:
  using enum use::role;

  struct step_chain {
    step* last = nullptr;
    ~step_chain() {
      while (last) delete std::exchange(last, last->earlier);
    }
  } steps_;
  int set_;
  recipe::handle constants_;  ///< For the values that come from no snapshot.

  value_id add_static(const recipe::handle& name, const void* data) {
    const value_id id = add(name, 0, data);
    return values[id].is_static = true, id;
  }

  /// Graphs with equal literals may share what they compute from them.
  value_id add_literals(constants<unsigned char> literals) {
    recipe::draft contents;
    for (const unsigned char byte : literals) contents.add(byte);
    return add_static(recipe::of(std::move(contents), constants_), literals.data);
  }

  /// `bound` has a value for each of the graph's frozen inputs, and gets those of its early slots.
  INGOT_DETAIL_COLD void visit(const cpu_executable& e, i64* sizes, list<value_id>& bound,
                               value_id table) {
    const auto read_by_calls = [&](int, int buffer) { keep(bound[buffer]); };
    bound[e.interface.ports.size] = add_literals(e.literals);
    for (int i = 0; i < e.launches.size; ++i) {
      const launch& l = e.launches.data[i];
      const bool is_early = i < e.early_launches;
      if (!is_early && l.packed_bytes == 0) {
        l.parameters.for_each_buffer(read_by_calls);
        continue;
      }
      evaluate_sizes(l.terms.data, l.terms.size, e.interface.terms.size, sizes);
      step& own = *(steps_.last = new step{is_early ? l.run[set_] : l.prepack[set_],
                                           {l.parameters, e.interface.terms.size ? sizes : nullptr},
                                           value_of(l.scratch_bytes, sizes),
                                           is_early ? l.borders : 0,
                                           steps_.last});
      if (is_early) add_step(e, l, own, bound);
      else if (l.callee) visit_callee(l, own.parameters.get(), bound);
      else add_prepack(e, l, own, bound);
    }
    for (const parameter_table& each : e.joined) each.for_each_buffer(read_by_calls);
    for (int i = 0; i < e.slots.size; ++i)
      if (e.slots.data[i].early)
        links.push({table, table == none ? e.first_slot() + i : i, bound[e.first_slot() + i]});
  }

  INGOT_DETAIL_COLD void visit_callee(const launch& l, kernel_parameters parameters,
                                      list<value_id>& outer) {
    const cpu_executable& e = *l.callee;
    const call_view call(parameters, e.interface.ports.size);
    list<value_id> bound(e.buffer_count());
    for (int p = 0; p < e.interface.ports.size; ++p) {
      const location at = call.port(p);
      const value_id given = outer[static_cast<int>(at.buffer)];
      if (const i64 first = call.first(p).buffer; !e.interface.ports.data[p].frozen) {
        keep(given), keep(first < 0 ? none : outer[static_cast<int>(first)]);
      } else if (const value& whole = values[given]; whole.is_static) {
        bound[p] =
            add_static(recipe::of_part(whole.name, at.first_byte, 0), whole.data + at.first_byte);
      } else {
        bound[p] = given;
      }
    }
    const memory room(e.value_count() * i64{sizeof(i64)});
    auto* const sizes = reinterpret_cast<i64*>(room.data());
    evaluate_callee_sizes(e, call, sizes);
    outer[l.packed_buffer] = keep(add(nullptr, l.packed_bytes));
    visit(e, sizes, bound, outer[l.packed_buffer]);
  }

  void add_prepack(const cpu_executable& e, const launch& l, step& own, list<value_id>& bound) {
    l.parameters.for_each_buffer([&](int at, int buffer) {
      if (l.reads_unpacked || !as_product(own.parameters.get()).is_in_right_part(at))
        keep(bound[buffer]);
    });
    add_step(e, l, own, bound);
    keep(bound[l.packed_buffer]);
  }

  /// The recipe is the kernel, the parameters that count, and the recipes of its inputs. An early
  /// slot has one writer, which is the first kernel to name it.
  INGOT_DETAIL_COLD void add_step(const cpu_executable& e, const launch& l, step& own,
                                  list<value_id>& bound) {
    const bool packs = l.packed_bytes > 0;
    const auto counts = [&](int at) {
      return !packs || as_product(own.parameters.get()).is_in_right_part(at);
    };
    const auto place_of = [&](int buffer, bool may_read) {
      for (int i = 0; i < own.uses.size; ++i)
        if (own.uses[i].buffer == buffer) return i;
      const bool writes = packs ? buffer == l.packed_buffer : bound[buffer] == none;
      return own.uses.push({buffer == e.first_slot() - 1 ? scratch
                            : writes                     ? output
                            : may_read                   ? input
                                                         : unused,
                            buffer, bound[buffer]});
    };
    // Those that count are numbered first, so that the others cannot change the recipe.
    for (const bool counted : {true, false})
      l.parameters.for_each_buffer([&](int at, int buffer) {
        if (counts(at) == counted) own.parameters.rename_buffer(at, place_of(buffer, counted));
      });

    recipe::draft all;
    all.add_address(own.run), all.add(own.borders);
    all.add(static_cast<i64>(float_control::mode() & ~float_control::status_bits));
    const auto add_number = [&](i64 number) { all.add(number); };
    if (packs) as_product(own.parameters.get()).describe_packing(add_number);
    else own.parameters.for_each(add_number);
    for (int i = 0; i < own.uses.size; ++i)
      if (own.uses[i].is == input) all.add(i), all.add_operand(values[own.uses[i].value].name);
    const recipe::handle name = recipe::of(std::move(all), constants_);

    bool has_output = false;
    for (int i = 0; i < own.uses.size; ++i) {
      use& each = own.uses[i];
      if (each.is != output) continue;
      const i64 bytes = packs ? l.packed_bytes : e.slots.data[each.buffer - e.first_slot()].bytes;
      bound[each.buffer] = each.value =
          add(recipe::of_part(name, packs ? 0 : i, bytes), bytes, nullptr, &own);
      has_output = true;
    }
    // A check writes nothing. An empty value records that it has passed.
    if (!has_output) own.uses.push({output, -1, keep(add(name, 0, nullptr, &own))});
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
