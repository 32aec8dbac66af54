// `stream`: runs a model that was written for a whole signal on one block of it after another.
#pragma once

#include <ingot/function/prepare.hpp>
#include <ingot/stream/instance.hpp>
#include <ingot/stream/obstacles.hpp>

namespace ingot {
namespace detail {

using model_definition = definition<call_model, name_option<"model">>;

/// Where the first example has the block's samples.
template <int Axis, class First>
struct time_of {
  static constexpr int axis = axis_in<Axis, First>;
  static constexpr extent block = extents_in<First>.axis[axis];
  /// What the model is traced with: the block's dim, but with no bound.
  static constexpr extent whole = [] {
    extent e = block.is_fixed() || block.is_unnamed() ? dim_t<"time", 0>::value : block;
    return e.size = 0, e;
  }();

  /// -1 for a control. A fixed size is time only in the same place as the first example's.
  template <class X>
  static constexpr int axis_of() {
    if constexpr (expression<X>) {
      for (int i = 0; i < rank_of<X>; ++i)
        if (const extent& e = extents_in<X>.axis[i];
            block.is_fixed() ? rank_of<X> == rank_of<First> && i == axis && e.is(block.size)
                             : !e.is_fixed() && same_name(e.name, block.name))
          return i;
    }
    return -1;
  }

  /// It is not const, so that a model which assigns to it gets as far as the message about that.
  template <class X>
  static constexpr auto whole_parameter() {
    if constexpr (!expression<X>) {
      return parameter_t<X&>{};
    } else {
      constexpr extents all =
          axis_of<X>() < 0 ? extents_in<X> : with_axis(extents_in<X>, axis_of<X>(), whole);
      return leaf_parameter<traced<dtype_of<X>, shape_from<all>>, false>{};
    }
  }

  /// The stream copies a signal's frames from wherever they lie.
  template <class X>
  static constexpr auto block_parameter() {
    if constexpr (axis_of<X>() < 0) return whole_parameter<X>();
    else return leaf_parameter<const traced_for<X>, true>{};
  }
};

/// A result of the whole signal, as one block has it.
template <class Time, class Compiled, int Port, class X>
constexpr auto block_of() {
  if constexpr (expression<X>) {
    constexpr extents all = [] {
      constexpr frame_rate rate = Compiled::layout.rate;
      const i64 most = rate.frames_for(Time::block.size);
      extents sizes = extents_in<X>;
      for (int i = 0; i < sizes.rank; ++i)
        if (const i64 size = Compiled::ports.data[Port].sizes[i]; size >= 0) sizes.axis[i] = size;
        else if (Time::block.is_fixed()) sizes.axis[i] = most;
        else sizes.axis[i] = rate == frame_rate{1, 1} ? Time::block : extent::unnamed(most);
      return sizes;
    }();
    return std::type_identity<tensor_for<traced<dtype_of<X>, shape_from<all>>>>{};
  } else {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      constexpr auto leaves_before = [](std::size_t end) {
        return (0 + ... + (I < end ? leaf_count<field_t<X, I>> : 0));
      };
      return std::type_identity<
          std::tuple<typename decltype(block_of<Time, Compiled, Port + leaves_before(I),
                                                field_t<X, I>>())::type...>>{};
    }(field_indices<X>());
  }
}

/// A stream is a program whose parameters are blocks, but whose graph is that of the whole signal.
template <class Time, class Whole>
struct stream_definition : model_definition {};

template <class Time, class Whole, class... Parameter>
struct capture<stream_definition<Time, Whole>, Parameter...> {
  using result =
      typename decltype(block_of<Time, stream_compiled<source_of<Whole>>,
                                 source_of<Whole>::value.inputs, typename Whole::result>())::type;
};

template <class Time, class Whole, class... Parameter>
struct source_of<capture<stream_definition<Time, Whole>, Parameter...>> : source_of<Whole> {};

/// If not, the user has been told why.
template <class Time, class... Parameter>
constexpr bool is_streamable() {
  using source = source_of<capture<model_definition, Parameter...>>;
  if constexpr (!is_valid_function<model_definition, Parameter...>()) {
    return false;
  } else if constexpr (!resolves<source>()) {
    return false;
  } else if constexpr (constexpr int dims = count_dims(source::value.borrow()); dims != 1) {
    static_assert(dims == 1, "ingot::stream: time must be the only run-time dim");
    return false;
  } else if constexpr (!can_stream<stream_plan_of<source>.why, stream_plan_of<source>.culprit>()) {
    return false;
  } else {
    constexpr bool whole_hops =
        !Time::block.is_fixed() ||
        Time::block.size % stream_compiled<source>::layout.rate.samples == 0;
    static_assert(whole_hops,
                  "ingot::stream: a block's fixed size must be a multiple of the model's hop");
    return whole_hops;
  }
}

inline namespace INGOT_DETAIL_ABI {

template <class Time, class Backend, class Frozen, class... Argument>
auto start_stream(const Backend& options, const Frozen& model, const Argument&... examples) {
  if constexpr (!is_streamable<Time, parameter_t<Frozen>,
                               decltype(Time::template whole_parameter<Argument>())...>()) {
    return mistake{};
  } else {
    using whole = capture<model_definition, parameter_t<Frozen>,
                          decltype(Time::template whole_parameter<Argument>())...>;
    using blocks = capture<stream_definition<Time, whole>, parameter_t<Frozen>,
                           decltype(Time::template block_parameter<Argument>())...>;
    if constexpr (std::same_as<Backend, cpu>)
      if (options.threads > 1 && !options.pool)
        fail("ingot::stream: with several threads, give a pool for its stages to share");
    return prepared<streaming<Backend>, blocks>(
        {options, Time::block.is_fixed() ? Time::block.size : 0}, {}, model, examples...);
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// `freeze` for a signal that arrives in blocks, along `Axis` of the first example. The blocks'
/// results, joined, are `latency()` zeros and then the model's result for a signal that never ends.
template <int Axis = -1, detail::backend Backend, class Model, expression First, class... Argument>
auto stream(const Backend& options, const Model& model, const First& first,
            const Argument&... more) {
  using time = detail::time_of<Axis, First>;
  if constexpr (!detail::has_axes<shape_of<First>, Axis>() ||
                !(detail::is_valid_argument<Model>() && ... &&
                  detail::is_valid_argument<Argument>()))
    return detail::mistake{};
  else
    return detail::start_stream<time>(options, detail::snapshot_for<Backend>(model), first,
                                      more...);
}

template <int Axis = -1, class Model, expression First, class... Argument>
  requires(!detail::backend<Model>)
auto stream(const Model& model, const First& first, const Argument&... more) {
  return stream<Axis>(cpu{}, model, first, more...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
