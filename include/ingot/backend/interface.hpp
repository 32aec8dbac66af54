// What a compiled graph takes and returns, and the checks on a call. Every backend shares these.
#pragma once

#include <ingot/core/limits.hpp>
#include <ingot/rules/resolve.hpp>
#include <ingot/schedule/schedule.hpp>
#include <ingot/storage/block.hpp>
#include <ingot/storage/footprint.hpp>

#include <memory>

namespace ingot {

namespace detail {

/// A backend is a struct of options, and a specialisation of this with a `name` and the member
/// template `instance<Source>`: a compiled graph with the memory that it runs in. `Source::value`
/// is the graph as it was captured. An instance is made from the options, can be copied, and has
/// these members:
///   inputs, ports          the number of inputs, and a `port_info` for each port
///   arguments()            an `argument` for each port, which the front end fills in
///   prepare()              allocates, and folds the frozen inputs, given example inputs
///   plan()                 checks the inputs' sizes and works out the rest
///   is_planned_for(given)  whether `plan()` would have nothing to do for these arguments
///   size_of_result(p, i)   then tells the front end how much room a result needs
///   run()                  computes; if it throws, it has written nothing
///   stats()
/// One that works on `image` arguments itself has `takes_images`, and one whose passes run at run
/// time has `describe(source)`, which shows them to `explain`. One that may round intermediates to
/// `half` has `stores_halves()`, which `checked` allows for. One that can do without the snapshots
/// has `prepare(origins)`, which gets a `frozen_input` for each input and returns whether calls
/// still read the frozen arguments.
template <class Options>
struct backend_traits;

template <class Options>
concept backend = requires { sizeof(backend_traits<Options>); };

struct port_info : element_layout {
  i64 sizes[max_rank];
  bool frozen;
  port_use use;
};

/// Where a frozen input comes from, while a program is prepared.
struct frozen_input {
  const std::shared_ptr<const void>* snapshot;
  const shared_memory* owner;  ///< A copy of it keeps the elements. If null, they must be copied.
};

/// Where a variable gets its value, or has it confirmed.
struct binding {
  static constexpr int element = -1;  ///< As the axis: the input is a lone integer.

  int port, axis;
  int term;
  bool is_stride, is_first;
};

/// A constant array that a constexpr object can point to.
template <class T>
struct constants {
  const T* data;
  int size;

  INGOT_DETAIL_TAGGED constexpr const T* begin() const { return data; }
  INGOT_DETAIL_TAGGED constexpr const T* end() const { return data + size; }
};

struct call_interface {
  constants<port_info> ports;
  int inputs;
  constants<int> passed;  ///< The ports that are not frozen.
  constants<size_term> terms;
  constants<binding> bindings;
  constants<requirement> requirements;
};

constexpr list<port_info> describe_ports(const graph& g, const schedule& s) {
  list<port_info> result;
  for (const port& p : g.ports) {
    const tuple shape = g.shape_of_type(p.type);
    const int each = size_of(element_of(p.type));
    port_info info{{each, shape.size, each}, {}, p.frozen, s.uses[result.size]};
    for (int i = 0; i < shape.size; ++i) {
      info.sizes[i] = shape.at[i];
      info.bytes = info.bytes >= 0 && is_static(shape.at[i]) ? info.bytes * shape.at[i] : -1;
    }
    result.push(info);
  }
  return result;
}

constexpr list<int> passed_ports(const graph& g) {
  list<int> result;
  for (int p = 0; p < g.ports.size; ++p)
    if (!g.ports[p].frozen) result.push(p);
  return result;
}

constexpr list<binding> describe_bindings(const graph& g) {
  list<binding> result;
  list<bool> bound(g.sizes.terms.size);
  for (int p = 0; p < g.inputs && bound.size; ++p)
    for (const bool is_stride : {false, true}) {
      const tuple values =
          g.tuples.items[is_stride ? g.ports[p].strides : shape_id_of(g.ports[p].type)];
      for (int i = 0; i < values.size; ++i)
        if (!is_static(values.at[i]))
          result.push({p, i, term_of(values.at[i]), is_stride,
                       !std::exchange(bound[term_of(values.at[i])], true)});
    }
  for (int p = 0; p < g.inputs; ++p)
    if (const i64 size = g.ports[p].as_size)
      result.push({p, binding::element, term_of(size), false, true});
  return result;
}

inline namespace INGOT_DETAIL_ABI {

/// An array of just the right size, which is all that reaches the binary.
template <class T, int N>
struct exact_array {
  alignas(8) T data[N > 0 ? N : 1];

  constexpr explicit exact_array(const T* source) : data{} {
    for (int i = 0; i < N; ++i) data[i] = source[i];
  }
  constexpr operator constants<T>() const { return {data, N}; }
};

template <class Source, inlining Which, bool UserRules>
struct resolution_pass {
  static constexpr graph run() {
    graph g = Source::value.borrow();
    resolve(g, Which, {UserRules});
    return g;
  }
};

/// The same ports, and nothing to compute. It stands in for a graph that is past the compiler's
/// limits, so that no other error follows the one that says so.
template <class Source>
struct hollowing_pass {
  static constexpr graph run() {
    graph g = Source::value.borrow();
    g.nodes = {}, g.nodes.items.push({}), g.outputs = {}, g.callees = {};
    return g;
  }
};

/// Gradients make a graph a few times as large, and calls any number of times.
template <class Source>
inline constexpr int nodes_when_resolved =
    Source::value.callees.size > 0 ? INT32_MAX : 3 * Source::value.nodes.size;

/// The captured graph with its gradients worked out, which is where a backend starts.
template <class Source, inlining Which = inlining::all_but_barriers, bool UserRules = true>
inline constexpr auto differentiated =
    keep<kept_graph, within_limits_or<hollowing_pass<Source>, kept_graph,
                                      resolution_pass<Source, Which, UserRules>,
                                      nodes_when_resolved<Source>>>();

/// Returns whether calls will read the frozen arguments.
bool prepare_instance(auto& instance, [[maybe_unused]] const frozen_input* origins) {
  if constexpr (requires { instance.prepare(origins); }) return instance.prepare(origins);
  else return instance.prepare(), true;
}

/// Runs an instance, and the same graph on Eigen beside it; <ingot/eigen.hpp> defines it.
template <class Source, class Instance>
class checked_instance;

/// Describes a kept graph, `Passes::tensors`. Of its schedule, `Passes::plan`, only `uses` and
/// `sizes` are read.
template <class Passes>
struct interface_of {
  static constexpr const auto& tensors = Passes::tensors;
  static constexpr const auto& plan = Passes::plan;

  static constexpr exact_array<port_info, tensors.ports.size> ports{
      describe_ports(tensors.borrow(), plan.borrow()).data};
  static constexpr exact_array<int, passed_ports(tensors.borrow()).size> passed{
      passed_ports(tensors.borrow()).data};
  static constexpr exact_array<size_term, plan.sizes.size> terms{plan.sizes.data};
  static constexpr exact_array<binding, describe_bindings(tensors.borrow()).size> bindings{
      describe_bindings(tensors.borrow()).data};
  static constexpr exact_array<requirement, tensors.requirements.size> requirements{
      tensors.requirements.data};
  static constexpr call_interface value{ports, tensors.inputs, passed,
                                        terms, bindings,       requirements};
};

/// Calls `use` with a value of the element type.
template <int Candidate = 0>
void with_element(dtype type, auto use) {
  if (static_cast<int>(type) == Candidate) use(element_t<static_cast<dtype>(Candidate)>{});
  else if constexpr (Candidate < static_cast<int>(dtype::index))
    with_element<Candidate + 1>(type, use);
}

inline i64 value_from(const binding& b, const argument* arguments, const port_info* ports) {
  const argument& given = arguments[b.port];
  if (b.axis == binding::element)
    return interval::clamp(ports[b.port].element_size == 8
                               ? *reinterpret_cast<const i64*>(given.data)
                               : *reinterpret_cast<const std::int32_t*>(given.data));
  if (!b.is_stride) return given.sizes[b.axis];
  if (given.strides) return given.strides[b.axis];
  i64 stride = 1;
  for (int i = b.axis + 1; i < ports[b.port].rank; ++i) stride *= given.sizes[i];
  return stride;
}

/// Whether the arguments have the sizes and strides that `values` was worked out for.
inline bool has_sizes(const call_interface& c, const argument* arguments, const i64* values) {
  for (const binding& b : c.bindings)
    if (values[b.term] != value_from(b, arguments, c.ports.data)) return false;
  return true;
}

INGOT_DETAIL_COLD inline void check(const requirement& r, const size_term* terms,
                                    const i64* values) {
  using kind = requirement::kind;
  const long long a = value_of(r.a, values), b = value_of(r.b, values);
  const char* name = terms[term_of(greater(r.a, r.b))].name;
  if (r.is == kind::same_size && a != b)
    fail("ingot: sizes that depend on dim \"%s\" must agree, but are %lld and %lld", name, a, b);
  if (r.is == kind::same_count && a != b)
    fail("ingot::reshape: at this size of dim \"%s\", %lld elements do not fit a shape of %lld",
         name, a, b);
  if (r.is == kind::not_empty && a == 0)
    fail("ingot: dim \"%s\" leaves an empty axis, which has no maximum or minimum", name);
  if (r.is == kind::enough_to_crop && a < b)
    fail("ingot::pad: dim \"%s\" leaves %lld elements, but this padding needs %lld", name, a, b);
  if (r.is == kind::enough_to_take && a < b)
    fail("ingot::topk: dim \"%s\" leaves %lld elements, but K is %lld", name, a, b);
  if (r.is == kind::holds_strides && b >= a)
    fail("ingot::as_strided: element %lld is out of range, since dim \"%s\" leaves %lld", b, name,
         a);
  if (r.is == kind::holds_window && a < b)
    fail("ingot: dim \"%s\" leaves %lld elements with their padding, but the kernel spans %lld",
         name, a, b);
  if (r.is == kind::not_negative && a < 0)
    fail("ingot: at this size of dim \"%s\", the result would have %lld elements along an axis",
         name, a);
  if (r.is == kind::index_in_range && (b < -a || b >= a))
    fail("ingot::select: index %lld is out of range for dim \"%s\" of size %lld", b, name, a);
}

/// Throws for a value that a `check` node finds outside [0, limit), unless its kind allows that.
INGOT_DETAIL_COLD inline void report_out_of_range(check_kind kind, long long value,
                                                  long long limit) {
  if (kind == check_kind::index)
    fail("ingot: index %lld is out of range for an axis of size %lld", value, limit);
  if (kind == check_kind::probability) fail("ingot::dropout: the probability must lie in [0, 1]");
  if (kind == check_kind::batch)
    fail("ingot::nn::batch_norm: in training, each channel needs more than one value");
  if (kind == check_kind::envelope)
    fail("ingot::istft: the overlapping windows add up to zero at some sample, so it is lost");
  if (kind == check_kind::weight)
    fail(
        "ingot::frozen: a weight that the model computes is not finite, or does not fit the "
        "precision");
  if (value != ignored_label)
    fail("ingot::cross_entropy: label %lld is out of range for %lld classes", value, limit);
}

/// Works out every size from the arguments' own, and throws if they make no sense.
INGOT_DETAIL_NOINLINE inline void resolve_sizes(const call_interface& c, const argument* arguments,
                                                i64* values) {
  for (const binding& b : c.bindings) {
    const i64 given = value_from(b, arguments, c.ports.data);
    const size_term& dim = c.terms.data[b.term];
    if (b.is_first) values[b.term] = given;
    if (values[b.term] != given)
      fail("ingot: dim \"%s\" is %lld in one operand and %lld in another", dim.name,
           0LL + values[b.term], 0LL + given);
    if (given > dim.range.high)
      fail("ingot: dim \"%s\" is %lld, over its bound of %lld", dim.name, 0LL + given,
           0LL + dim.range.high);
  }
  evaluate_sizes(c.terms.data, c.terms.size, 0, values);
  for (const requirement& r : c.requirements) check(r, c.terms.data, values);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail
}  // namespace ingot
