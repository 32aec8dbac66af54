// Builds a graph that a pattern matches, from the root down, knowing only how each op is typed.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>

#include "rules/checker/operands.hpp"
#include "rules/checker/trial.hpp"

namespace checker {

using term = basic_pattern<op>::term;
using term_kind = basic_pattern<op>::kind;

/// What a table's rules rewrite.
enum class domain : std::uint8_t { tensors, gradients, indices, elements };

/// Wildcards, and the operands that a pattern leaves open, become leaves or small random graphs.
/// Every function gives 0 if its choices have no well-typed result.
class instantiation {
 public:
  instantiation(trial& t, domain of) : t_(t), g_(t.g), pick_(t.pick), domain_(of) {}

  int root(const basic_pattern<op>& pattern) {
    if (domain_ == domain::indices)
      return build(pattern.terms, {pick_.among({dtype::index, dtype::boolean}), {}, true});
    if (domain_ == domain::elements)
      return build(pattern.terms,
                   {pattern.terms[0].ops.has(op::lookup) ? dtype::index : any_element(), {}, true});
    return build(pattern.terms, {any_element(), any_shape()});
  }

 private:
  struct wanted {
    dtype element;
    tuple shape;
    bool scalar = false;    ///< One number in a kernel, not a tensor.
    int depth = 0;          ///< Below the pattern.
    int axis = -1;          ///< For positions: the axis along which they should differ.
    i64 limit = 0;          ///< For positions: the end of their range.
    bool dominant = false;  ///< For matrices: far from singular, and positive definite.
  };

  trial& t_;
  index_graph& g_;
  choices& pick_;
  domain domain_;
  int bound_[max_wildcards]{};

  dtype any_element() { return static_cast<dtype>(pick_.below(static_cast<int>(dtype::index))); }

  i64 any_extent() {
    return pick_.one_in(6) ? t_.dim(0) : pick_.one_in(30) ? 0 : pick_.among({1, 1, 2, 3, 4, 6});
  }

  tuple any_shape() {
    tuple shape{};
    for (int rank = pick_.among({0, 1, 2, 2, 3, 3}); rank > 0; --rank) shape.push(any_extent());
    if (shape.size && pick_.one_in(4)) shape.at[0] = 20;
    return shape;
  }

  int constant(const wanted& w, i64 value) {
    return g_.add({op::constant, t_.type(w.element, w.shape), 0, 0, 0, value});
  }

  int build(const term* here, const wanted& w) {
    if (here->is == term_kind::number)
      return constant(w, graph::encode(make_type(w.element, 0), here->number));
    int unshared = 0;
    int& id = here->is == term_kind::wildcard ? bound_[here->slot] : unshared;
    if (id) return g_[id].type == t_.type(w.element, w.shape) ? id : 0;
    if (here->ops.has(op::none)) return id = anything(w);
    std::vector<op> codes;
    for (int i = 0; i <= static_cast<int>(op::load); ++i)
      if (here->ops.has(static_cast<op>(i))) codes.push_back(static_cast<op>(i));
    return id = make(codes[pick_.below(std::ssize(codes))], here, w);
  }

  int anything(wanted w) {
    if (w.scalar) return any_scalar(w);
    const op memory = domain_ == domain::elements ? op::buffer : op::input;
    if (w.axis >= 0 || w.dominant || pick_.one_in(2)) return make(memory, nullptr, w);
    if (const int earlier = pick_.below(g_.size());
        earlier && domain_ != domain::elements && g_[earlier].type == t_.type(w.element, w.shape))
      return earlier;
    if (pick_.one_in(3) || ++w.depth > 2) return make(op::constant, nullptr, w);

    const op last = t_.kind == floats::any && domain_ == domain::tensors ? op::check : op::gather;
    const op first = t_.kind == floats::any ? op::literal : op::reshape;
    const auto other =
        static_cast<op>(pick_.between(static_cast<int>(first), static_cast<int>(last)));
    const int id = make(pick_.among({op::expand, op::reshape, other, other}), nullptr, w);
    return id ? id : make(memory, nullptr, w);
  }

  /// Each has a loop of its own, so that the loops together reach every combination of values.
  int any_scalar(const wanted& w) {
    if (w.element == dtype::boolean) return g_.make(op::less, t_.counter(2), index_constant(g_, 1));
    if (w.element != dtype::index) return make(pick_.among({op::constant, op::load}), nullptr, w);
    switch (pick_.below(7)) {
      case 0:
        return make(op::constant, nullptr, w);
      case 1:
        return t_.counter(t_.dim(1));
      case 2:
        return t_.counter(17, -8);
      case 3:
        return t_.counter(4, -1);
      case 4:
        return t_.counter(t_.dim(1), 1, -2);
      default:
        return t_.counter(pick_.among({3, 4}));
    }
  }

  i64 any_size() {
    const int choice = pick_.below(12);
    if (choice >= 10) return g_.sizes.times(t_.dim(1), choice - 9);
    return choice == 9 ? 6 : choice - 4;
  }

  std::vector<i64> values_for(const wanted& w) {
    std::vector<i64> values = t_.draw_values(w.element, t_.count(w.shape));
    const tuple shape = t_.sizes()(w.shape);
    if (w.dominant)
      support::for_each_index(shape, [&](const tuple& index, i64 i) {
        if (index.at[index.size - 2] == index.at[index.size - 1])
          values[i] = std::bit_cast<i64>(8.0 + pick_.below(4));
      });
    if (w.axis < 0) return values;
    const i64 limit = greater(t_.sizes()(w.limit), 1), turn = pick_.below(limit);
    const bool distinct = shape.at[w.axis] <= limit;
    support::for_each_index(shape, [&](const tuple& index, i64 i) {
      const i64 diagonal = std::accumulate(index.at, index.at + index.size, turn);
      values[i] = distinct ? limit - 1 - diagonal % limit : pick_.below(limit);
    });
    return values;
  }

  int leaf(op code, const wanted& w) {
    const int type = t_.type(w.element, w.shape);
    if (code == op::constant)
      return constant(w, w.element == dtype::index ? any_size() : draw(pick_, w.element, t_.kind));
    if (code == op::size) return g_.add({code, type, 0, 0, 0, t_.dim(0)});
    if (code == op::iota)
      return w.shape.size ? g_.add({code, type, 0, 0, 0, pick_.below(w.shape.size)}) : 0;
    if (domain_ == domain::elements) return t_.buffer(type, values_for(w), w.axis < 0);
    if (code == op::literal)
      return g_.add({code, type, 0, 0, 0, t_.keep(w.element, values_for(w))});
    i64 lowest = 0, span = 0;
    const int strides = pick_.one_in(4) ? t_.strides(w.shape, lowest, span) : 0;
    return t_.input({type, strides, pick_.one_in(2), 0, false}, values_for(w));
  }

  /// `here`, if not null, has terms for the first operands.
  int make(op code, const term* here, const wanted& w) {
    if (!has_element_type(code, w.element)) return 0;
    if (code < op::cast || code == op::buffer) return leaf(code, w);
    const wanted same{w.element, w.shape, w.scalar, w.depth};
    const std::optional<plan> p = is_pointwise(code)  ? pointwise(code, here, same)
                                  : code > op::buffer ? in_kernel(code, same)
                                  : w.scalar          ? std::nullopt
                                                      : on_tensors(code, same);
    if (!p || (here && here->arity > std::ssize(p->operands))) return 0;

    int ids[3] = {0, p->mask, 0};
    const term* next = here ? here + 1 : nullptr;
    for (int i = 0; i < std::ssize(p->operands); ++i) {
      const bool given = here && i < here->arity;
      if (code == op::load && i == 1 && !given && pick_.one_in(2)) break;
      ids[i] = given ? build(next, p->operands[i]) : anything(p->operands[i]);
      if (!ids[i]) return 0;
      if (given) next += next->span;
    }
    return g_.add({code, t_.type(w.element, w.shape), ids[0], ids[1], ids[2], p->value});
  }

  struct plan {
    std::vector<wanted> operands;
    i64 value = 0;
    int mask = 0;
  };

  std::optional<plan> pointwise(op code, const term* here, wanted w) {
    if (domain_ == domain::indices && w.element == dtype::boolean && !is_on_masks(code)) return {};
    if (code == op::cast || is_comparison(code))
      w.element = domain_ == domain::indices || (w.scalar && pick_.one_in(2)) ? dtype::index
                                                                              : any_element();
    if (code == op::bitcast) {
      const dtype other = any_element();
      if (size_of(other) != size_of(w.element) || is_float(other) == is_float(w.element)) return {};
      w.element = other;
    }
    if (here && here->arity > operand_count(code)) return {};
    plan p{std::vector(operand_count(code), w)};
    if (code == op::where) p.operands[0].element = dtype::boolean;
    return p;
  }

  std::optional<plan> in_kernel(op code, wanted w) {
    if (code == op::splat) return plan{{{w.element, {}, true}}};
    if (code == op::lookup) return plan{{{dtype::int64, {}, true}}};
    if (code == op::load)
      return plan{
          {{dtype::index, {}, true}, {dtype::boolean, {}, true}},
          t_.add_port({make_type(w.element, 0), 0, false, 0, false}, t_.draw_values(w.element, 4))};
    if (code != op::at) return {};

    // Some indices run backward, and some start and end outside the tensor, under a mask.
    w.shape = any_shape(), w.scalar = false;
    tuple indices{};
    int mask = 0;
    const auto require = [&](int low, int high) {
      const int holds = g_.make(op::less, low, high);
      mask = mask ? g_.make(op::bit_and, mask, holds) : holds;
    };
    for (int i = 0; i < w.shape.size; ++i) {
      const i64 extent = w.shape.at[i];
      if (pick_.one_in(4)) {
        const int index = t_.counter(g_.sizes.plus(extent, 2), -1);
        require(index_constant(g_, -1), index), require(index, index_constant(g_, extent));
        indices.push(index);
      } else {
        indices.push(pick_.one_in(4) ? t_.counter(extent, g_.sizes.plus(extent, -1), -1)
                                     : t_.counter(extent));
      }
    }
    return plan{{w}, g_.tuples.intern(indices), mask};
  }

  std::optional<plan> on_tensors(op code, const wanted& w) {
    if (code == op::detach || code == op::mark || code == op::contiguous) return plan{{w}};
    if (code == op::graft) return plan{{w, w}};
    wanted source = w;
    tuple& from = source.shape;
    if (code == op::reshape) return from = regrouped(pick_, g_.sizes, w.shape), plan{{source}};
    if (code == op::pick) {
      if (domain_ != domain::elements || part_shape(w.shape, 0) != w.shape) return {};
      tuple indices{};
      from = {};
      for (int i = 0; i <= w.shape.size; ++i) {
        if (pick_.one_in(2))
          from.push(pick_.among({1, 3})),
              indices.push(
                  pick_.between(from.at[from.size - 1] == 1 ? -1 : 0, from.at[from.size - 1] - 1));
        if (i < w.shape.size) from.push(w.shape.at[i]), indices.push(every_index);
      }
      return plan{{source}, g_.tuples.intern(indices)};
    }
    if (w.shape.size == 0 || code > op::check) return {};

    const int axis = pick_.below(w.shape.size);
    wanted ids{dtype::int64, w.shape, false, w.depth, axis, w.shape.at[axis]};
    if (code == op::expand) {
      for (int i = 0; i < from.size; ++i)
        if (pick_.one_in(2)) from.at[i] = 1;
      return plan{{source}};
    }
    if (code == op::permute) {
      const tuple order = pick_.order(from.size);
      for (int i = 0; i < from.size; ++i) from.at[order.at[i]] = w.shape.at[i];
      return plan{{source}, g_.tuples.intern(order)};
    }
    if (code == op::slice || code == op::pad) {
      const tuple how = restrided(pick_, g_.sizes, code, axis, from);
      return plan{{source}, g_.tuples.intern(how)};
    }
    if (code == op::gather)
      return ids.limit = from.at[axis] = any_extent(), plan{{source, ids}, axis};
    if (is_on_matrices(code)) {
      const int rows = from.size - 2;
      if (rows < 0 || !is_static(from.at[rows]) || !is_static(from.at[rows + 1])) return {};
      const i64 spare = from.at[rows + 1] - from.at[rows];
      const bool is_square = code == op::cholesky || code == op::det;
      if (spare < 0 || (is_square && spare > 0) || from.at[rows] == 0 || from.at[rows] > 3)
        return {};
      return source.dominant = true, plan{{source}, rows};
    }
    if (is_fourier(code)) {
      if (from.size == 0) return {};
      i64& last = from.at[from.size - 1];
      if (!is_static(last)) return {};
      const i64 samples = code == op::irfft ? last : last - 1 - pick_.below(2);
      if (!is_transform_size(samples) || (code == op::rfft && last % 2 != 0)) return {};
      last = code == op::rfft ? samples : 2 * bins_for(samples);
      return plan{{source}, from.size - 1};
    }
    if (code == op::cumsum) return plan{{w}, axis};
    if (code == op::argsort) return plan{{w}, from.size - 1};
    if (is_opaque(code)) {
      // Only sums may name a position twice.
      for (int i = 0; i < from.size; ++i)
        if (i == axis && code == op::scatter_add) from.at[i] = any_extent();
        else if (is_static(from.at[i]) && from.at[i] > 1) from.at[i] -= pick_.below(2);
      ids.shape = from;
      return plan{{w, ids, source}, axis};
    }
    if (code == op::check) {
      // One that the pattern itself holds should sometimes fail.
      ids.element = w.element, ids.limit = w.depth ? 4 : pick_.between(4, 5);
      return plan{{ids}, g_.tuples.intern({2, {4, static_cast<i64>(check_kind::index)}})};
    }
    for (int i = 0; i < from.size; ++i)
      if (from.at[i] == 1 && !pick_.one_in(4)) from.at[i] = any_extent();
    const i64 axes = differing_axes(from, w.shape);
    if (!is_reduction(code) || !axes || (code >= op::reduce_max && t_.count(from) == 0)) return {};
    return plan{{source}, axes};
  }
};

}  // namespace checker
