// A hash-consed graph: equal nodes have one id, and operands come before their users.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/list.hpp>

namespace ingot::detail {

/// Gives each distinct value a small id. `T` has `==` and `hash()`.
template <class T>
class interner {
 public:
  list<T> items;

  constexpr int intern(const T& value) {
    if (items.size >= buckets_.size) rehash();
    int& head = buckets_.data[value.hash() % static_cast<unsigned>(buckets_.size)];
    for (int link = head; link; link = chain_.data[link - 1])
      if (items.data[link - 1] == value) return link - 1;
    chain_.push(head);
    head = items.push(value) + 1;
    return head - 1;
  }

 private:
  list<int> buckets_, chain_;  ///< Ids plus one, so that zero ends a chain.

  constexpr void rehash() {
    buckets_ = list<int>(4 * items.size + 61);
    chain_.size = 0;
    for (int i = 0; i < items.size; ++i) {
      int& head = buckets_.data[items.data[i].hash() % static_cast<unsigned>(buckets_.size)];
      chain_.push(head);
      head = i + 1;
    }
  }
};

/// `Op` is an enum of up to 128 values. `type` and `value` mean nothing to the engine, except that
/// they tell nodes apart.
template <class Op>
struct dag_node {
  Op op;
  int type;
  int a, b, c;  ///< Operands; 0 where there is none.
  i64 value;

  constexpr bool operator==(const dag_node& o) const {
    return a == o.a && op == o.op && b == o.b && value == o.value && type == o.type && c == o.c;
  }
  constexpr u64 hash() const {
    return static_cast<u64>(op) + 131U * static_cast<u64>(type) + 8191U * static_cast<u64>(a) +
           524287U * static_cast<u64>(b) + 40503U * static_cast<u64>(c) +
           2654435761U * static_cast<u64>(value % 1000003);
  }
};

template <class Op>
struct dag {
  using op_type = Op;
  using node_type = dag_node<Op>;

  interner<node_type> nodes;

  /// Node 0 stands for "none".
  constexpr dag() { nodes.items.push({}); }

  constexpr int size() const { return nodes.items.size; }
  /// By value, since adding a node moves the others.
  constexpr node_type operator[](int id) const { return nodes.items.data[id]; }
  constexpr int add(const node_type& n) { return nodes.intern(n); }
};

}  // namespace ingot::detail
