// Scaled dot-product attention, over whole sequences or over the live part of a cache.
#pragma once

#include <ingot/ops/contract.hpp>
#include <ingot/ops/network.hpp>

namespace ingot {
namespace detail {

struct attention_options {
  bool causal = false;
};

template <class Position>
struct offset_of_queries {
  Position position;
};

template <class Query, class Key, class Value>
constexpr bool attention_shapes() {
  constexpr auto from_end = [](const extents& e, int n) { return e.axis[greater(e.rank - n, 0)]; };
  constexpr bool fits = Query::rank >= 2 && Key::rank >= 2 && Value::rank >= 2 &&
                        matches(from_end(extents_of<Query>, 1), from_end(extents_of<Key>, 1)) &&
                        matches(from_end(extents_of<Key>, 2), from_end(extents_of<Value>, 2));
  static_assert(fits,
                "ingot::attention: the shapes must be [..., queries, depth], [..., keys, depth] "
                "and [..., keys, outputs]");
  return fits;
}

template <class Scores, class Mask>
constexpr bool is_attention_mask() {
  constexpr bool kind = category(element_type_of<Mask>) != 1;
  constexpr bool fits =
      matches(broadcast(extents_in<Scores>, extents_in<Mask>), extents_in<Scores>);
  static_assert(kind, "ingot::attention: the mask must have bool or floating-point elements");
  static_assert(fits, "ingot::attention: the mask must broadcast to [..., queries, keys]");
  return kind && fits;
}

/// The first `count` positions along an axis, which is then sized at run time.
template <int Axis, class X>
constexpr auto live_part(const X& x, const auto& count) {
  constexpr int axis = axis_in<Axis, X>;
  constexpr extents live =
      with_axis(extents_in<X>, axis, extent::unnamed(extents_in<X>.axis[axis].size));
  return primitive<form::prefix, dtype_of<X>, shape_from<live>, axis>(x, count);
}

/// `Offset` says that a position follows the values. A mask, if there is one, comes last.
template <attention_options Options, bool Offset>
struct attention_op {
  template <class Q>
  static constexpr auto scores_of(const Q& q, const auto& k) {
    const auto products = matmul(in_full_precision(q), transpose(k));
    return products *
           rsqrt(cast<dtype_of<decltype(products)>>(count_along<i64{1} << (rank_of<Q> - 1)>(q)));
  }

  /// Hides the keys after `last`, which has a position for each query.
  template <class Scores>
  static constexpr auto up_to(const Scores& scores, const auto& last) {
    const auto keys = positions_along<rank_of<Scores> - 1>(scores);
    return where(keys <= cast<dtype_of<decltype(keys)>>(last), scores, -infinity<Scores>);
  }

  static constexpr auto weights_of(const auto& scores) { return softmax(scores); }

  /// As in PyTorch, a query that the mask leaves no key gets zeros.
  template <class Scores, class Mask>
  static constexpr auto weights_of(const Scores& scores, const Mask& mask) {
    constexpr i64 keys = i64{1} << (rank_of<Scores> - 1);
    const auto masked = [&] {
      if constexpr (std::same_as<dtype_of<Mask>, bool>)
        return where(mask, scores, -infinity<Scores>);
      else return scores + cast<dtype_of<Scores>>(mask);
    }();
    const auto highest = peak<keys>(masked);
    const auto unseen = highest == -infinity<Scores>;
    const auto e = exp(masked - where(unseen, 0, highest));
    return e * (1 / where(unseen, 1, reduce_axes<op::reduce_sum, keys>(e)));
  }

  static constexpr auto attend(const auto& q, const auto& k, const auto& v, const auto&... mask)
    requires(!Offset)
  {
    const auto scores = scores_of(q, k);
    constexpr int queries = rank_of<decltype(scores)> - 2;
    if constexpr (Options.causal)
      return matmul(weights_of(up_to(scores, positions_along<queries>(scores)), mask...), v);
    else return matmul(weights_of(scores, mask...), v);
  }

  template <class Q, class K>
  static constexpr auto attend(const Q& q, const K& k, const auto& v, const auto& position,
                               const auto&... mask)
    requires Offset
  {
    const auto start = cast<i64>(position), count = size<-2>(q), end = start + count;
    [[maybe_unused]] const auto live_keys = [&]<class Mask>(const Mask& whole) {
      if constexpr (rank_of<Mask> == 0 ||
                    extents_in<Mask>.axis[greater(rank_of<Mask> - 1, 0)].is(1))
        return whole;
      else return live_part<-1>(whole, end);
    };
    const auto serial = unsqueeze<1>(arange_like<-2>(q));
    const auto own = checked_against<rank_of<K> - 2>(start + serial, k);
    const auto scores = scores_of(q, live_part<-2>(k, end));
    const auto last = [&] {
      if constexpr (Options.causal) return own;
      else return own - serial + (count - 1);
    }();
    return matmul(weights_of(up_to(scores, last), live_keys(mask)...), live_part<-2>(v, end));
  }

  template <class Scores, class... Rest>
  static constexpr bool takes() {
    bool all = true;
    if constexpr (Offset) all = is_position<typename nth<0, Rest...>::type>();
    if constexpr (sizeof...(Rest) > std::size_t{Offset})
      all = all && is_attention_mask<Scores, typename nth<Offset, Rest...>::type>();
    return all;
  }

  template <class Q, class K, class V, class... Rest>
  constexpr auto operator()(const Q& q, const K& k, const V& v, const Rest&... rest) const {
    constexpr bool real = is_float(element_type_of<Q>);
    static_assert(real, "ingot::attention: the queries must have floating-point elements");
    if constexpr (!real || !attention_shapes<shape_of<Q>, shape_of<K>, shape_of<V>>())
      return mistake{};
    else if constexpr (is_mistake<decltype(scores_of(q, k))>) return mistake{};
    else if constexpr (!takes<decltype(scores_of(q, k)), Rest...>()) return mistake{};
    else return cast<element_t<common_dtype<Q, K, V>()>>(attend(q, k, v, rest...));
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// As the last argument of `attention`: the position, among the keys, of the first query.
template <detail::operand Position>
constexpr detail::offset_of_queries<detail::bare<Position>> query_offset(Position&& position) {
  return {std::forward<Position>(position)};
}

/// softmax(q * transpose(k) / sqrt(depth)) * v. A bool mask is true where a query may look, and a
/// floating-point one is added to the scores.
template <detail::attention_options Options = detail::attention_options{}, expression Q,
          expression K, expression V, expression... Mask>
  requires(sizeof...(Mask) <= 1)
constexpr auto attention(Q&& q, K&& k, V&& v, Mask&&... mask) {
  return detail::lift<detail::attention_op<Options, false>>(
      std::forward<Q>(q), std::forward<K>(k), std::forward<V>(v), std::forward<Mask>(mask)...);
}

/// Attends to a cache, of which the keys up to the last query's position are live.
template <detail::attention_options Options = detail::attention_options{}, expression Q,
          expression K, expression V, detail::operand Position>
constexpr auto attention(Q&& q, K&& k, V&& v, const detail::offset_of_queries<Position>& offset) {
  return detail::lift<detail::attention_op<Options, true>>(std::forward<Q>(q), std::forward<K>(k),
                                                           std::forward<V>(v), offset.position);
}

template <detail::attention_options Options = detail::attention_options{}, expression Q,
          expression K, expression V, expression Mask, detail::operand Position>
constexpr auto attention(Q&& q, K&& k, V&& v, Mask&& mask,
                         const detail::offset_of_queries<Position>& offset) {
  return detail::lift<detail::attention_op<Options, true>>(std::forward<Q>(q), std::forward<K>(k),
                                                           std::forward<V>(v), offset.position,
                                                           std::forward<Mask>(mask));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
