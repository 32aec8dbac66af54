// Takes a captured model through the passes of `stream`, each in a constant evaluation of its own.
#pragma once

#include <ingot/backend/unscheduled.hpp>
#include <ingot/function/same_meaning.hpp>
#include <ingot/stream/build_stage.hpp>

#include <algorithm>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class Source>
struct stream_rewriting_pass {
  static constexpr graph run() {
    graph g = differentiated<Source, inlining::all>.borrow();
    rewrite_for_stream(g);
    return g;
  }
};

template <class Source>
inline constexpr auto stream_model =
    keep<kept_graph,
         within_limits_or<hollowing_pass<Source>, kept_graph, stream_rewriting_pass<Source>,
                          nodes_when_resolved<Source>>>();

template <class Source>
struct stream_planning_pass {
  static constexpr stream_plan run() { return plan_stream(stream_model<Source>.borrow()); }
};

template <class Source>
inline constexpr auto stream_plan_of = keep<kept_stream_plan, stream_planning_pass<Source>>();

template <class Source, int Stage, bool OneTick>
struct stage_pass {
  static constexpr stage_graph run() {
    return build_stage(stream_model<Source>.borrow(), stream_plan_of<Source>.borrow(), Stage,
                       OneTick);
  }
};

template <class Source, int Stage, bool OneTick>
inline constexpr auto stage_of = keep<kept_stage, stage_pass<Source, Stage, OneTick>>();

/// A stage's graph, as backends take it.
template <class Source, int Stage, bool OneTick>
struct stage_source {
  static constexpr const auto& value = stage_of<Source, Stage, OneTick>.body;
};

/// Stages are graphs of their own, so their shapes and ports have to be compared too.
constexpr bool computes_the_same(const graph& a, const graph& b) {
  const auto same = [](const auto& x, const auto& y, auto... test) {
    return x.size == y.size && std::equal(x.begin(), x.end(), y.begin(), test...);
  };
  const auto same_ports = [](const port& x, const port& y) {
    return x.type == y.type && x.frozen == y.frozen && x.as_size == y.as_size;
  };
  const auto same_terms = [](const size_term& x, const size_term& y) {
    return x.is == y.is && x.a == y.a && x.b == y.b;
  };
  return same_graphs(a, b) && same(a.tuples.items, b.tuples.items) && same(a.outputs, b.outputs) &&
         same(a.ports, b.ports, same_ports) && same(a.sizes.terms, b.sizes.terms, same_terms);
}

/// For each stage, the first with the same graph, whose code it uses.
template <class Source, bool OneTick>
inline constexpr auto first_alike = []<int... Stage>(std::integer_sequence<int, Stage...>) {
  const graph bodies[] = {stage_of<Source, Stage, OneTick>.body.borrow()...};
  int first[sizeof...(Stage)] = {};
  for (const int i : {Stage...})
    while (first[i] < i &&
           (first[first[i]] != first[i] || !computes_the_same(bodies[first[i]], bodies[i])))
      ++first[i];
  return exact_array<int, sizeof...(Stage)>(first);
}(std::make_integer_sequence<int, stream_plan_of<Source>.stages.size>{});

/// A port of the model that has a time axis.
struct stream_end {
  int port, axis, queue;
};

/// Something that takes frames from a queue at the ticks of a timing.
struct queue_reader {
  int queue, ticks;
  frame_range frames;
};

/// What a stream has to know of its plan at run time.
struct stream_layout {
  constants<timing> timings;
  constants<queue_form> queues;
  constants<queue_reader> readers;
  constants<stream_end> inputs, results;
  frame_rate rate;  ///< Of the results.
};

template <class Source>
struct stream_compiled {
  static constexpr int stages = stream_plan_of<Source>.stages.size;

  template <int Stage>
  static constexpr int ticks_of = stream_plan_of<Source>.stages.data[Stage].ticks;

  static constexpr list<stream_end> find_ends(bool of_inputs) {
    const graph g = stream_model<Source>.borrow();
    const endless_sizes sizes(g.sizes);
    list<stream_end> ends;
    for (int p = of_inputs ? 0 : g.inputs; p < (of_inputs ? g.inputs : g.ports.size); ++p)
      if (const int axis = sizes.time_axis(g.shape_of_type(g.ports[p].type)); axis >= 0)
        ends.push({p, axis, stream_plan_of<Source>.port_queues.data[p]});
    return ends;
  }

  static constexpr list<queue_reader> find_readers() {
    list<queue_reader> found;
    const auto add = [&](int ticks, const list<stage_port>& ports) {
      for (const stage_port& p : ports)
        if (p.is == stage_port::kind::read) found.push({p.index, ticks, p.frames});
    };
    [&]<int... Stage>(std::integer_sequence<int, Stage...>) {
      (add(ticks_of<Stage>, stage_of<Source, Stage, true>.ports.borrow()), ...);
    }(std::make_integer_sequence<int, stages>{});
    return found;
  }

  /// With a size of -1 along time.
  static constexpr list<port_info> describe_model() {
    const graph g = stream_model<Source>.borrow();
    const endless_sizes sizes(g.sizes);
    list<port_info> all = describe_ports(g, unscheduled(g));
    for (port_info& port : all)
      for (i64& size : port.sizes) size = sizes.grows(size) ? -1 : sizes.settled(size);
    return all;
  }

  static constexpr exact_array<port_info, Source::value.ports.size> ports{describe_model().data};
  static constexpr exact_array<timing, stream_plan_of<Source>.timings.size> timings{
      stream_plan_of<Source>.timings.data};
  static constexpr exact_array<queue_form, stream_plan_of<Source>.queues.size> queues{
      stream_plan_of<Source>.queues.data};
  static constexpr exact_array<queue_reader, find_readers().size> readers{find_readers().data};
  static constexpr exact_array<stream_end, find_ends(true).size> inputs{find_ends(true).data};
  static constexpr exact_array<stream_end, find_ends(false).size> results{find_ends(false).data};

  static constexpr queue_form first_result = queues.data[results.data[0].queue];
  static constexpr stream_layout layout{timings, queues,  readers,
                                        inputs,  results, timings.data[first_result.ticks].rate};
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
