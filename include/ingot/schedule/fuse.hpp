// Groups anchors into kernels.
//
// A kernel iterates over one shape, of which some axes may be reduced. An anchor joins a kernel if
// it reads that kernel's values only where they are at hand: at its own position, or, for the
// result of a reduction, anywhere along the reduced axes. That one rule gives fused chains,
// epilogues of matrix products, softmax and layer norm.
#pragma once

#include <ingot/graph/parts.hpp>
#include <ingot/schedule/anchors.hpp>

namespace ingot::detail {

enum class kernel_kind : std::uint8_t {
  map,          ///< No reduction.
  row,          ///< Reductions over the same axes, and maps before, between and after them.
  contraction,  ///< One matrix product and the maps after it.
  check,        ///< Reads a buffer and may throw.
  opaque,       ///< One op on whole buffers, which may deliver its result.
  call,         ///< A barrier, which may deliver its results; or a kernel that the user wrote.
  copy          ///< Delivers an output that had to be staged.
};

/// Whether a kernel is made of anchors that share its loops.
constexpr bool is_fused(kernel_kind kind) {
  return kind == kernel_kind::map || kind == kernel_kind::row || kind == kernel_kind::contraction;
}

constexpr const char* name_of(kernel_kind kind) {
  constexpr const char* names[] = {"map", "row", "contraction", "check", "opaque", "call", "copy"};
  return names[static_cast<int>(kind)];
}

/// Which element of a kernel's iteration an anchor stands for.
struct position {
  bool per_row;  ///< One for each reduced row, not one for each element.
  int permute;   ///< If not 0, the `permute` node that lies between the row order and its own.

  constexpr bool operator==(const position&) const = default;
};

struct group {
  kernel_kind kind;
  bool early;  ///< Runs once, when the program is prepared.
  bool throws;
  int space;  ///< The shape it iterates over.
  i64 axes;   ///< The reduced ones.
  int ops;
  int level;   ///< Above that of every group it reads.
  bool read;   ///< By another group.
  int merged;  ///< The group that absorbed it, or 0.
  int member;  ///< Any of its anchors.
};

/// An anchor's cone reaching an input or another anchor.
struct reading {
  static constexpr int in_order = 0, scattered = -1;

  int reader, source;
  int path;  ///< One of the above, or the only `expand`, `permute` or `pick` on the way.
};

/// An anchor's arithmetic: `ops` for each element of `shape`.
struct work {
  int anchor, shape;
  int ops;
  int moves;  ///< Those for which its kernel computes indices.
};

class fusion {
 public:
  list<node_facts> facts;
  list<group> groups;  ///< Number 0 is unused.
  list<position> positions;
  list<reading> readings;
  list<work> arithmetic;

  constexpr explicit fusion(const graph& g, fusion_options can = {})
      : facts(choose_anchors(g, can)),
        groups(1),
        positions(g.size()),
        g_(g),
        group_(g.size()),
        next_member_(g.size()),
        seen_(g.size()),
        last_reader_(1),
        delivered_(g.size()),
        largest_kernel_(size_limit(g, tuning::largest_kernel, can.splits)),
        opaque_delivers_(can.opaque_delivers) {
    has_frozen_ = g.options.folds_constants;
    for (const port& p : g.ports) has_frozen_ = has_frozen_ || p.frozen;
    for (int id = 1; id < g.size(); ++id)
      if (facts.data[id].anchor) place(id);
  }

  /// 0 for a node that is not an anchor.
  constexpr int group_of(int id) const {
    int found = group_.data[id];
    while (groups.data[found].merged) found = groups.data[found].merged;
    return found;
  }

  /// What a frame pads, or 0 for any other node.
  constexpr int inside_of(int id) const {
    if (!facts.data[id].frames) return 0;
    do id = g_[id].a;
    while (!facts.data[id].anchor && adds_border(g_, id));
    return id;
  }

 private:
  struct fit {
    bool ok;
    position at;
  };

  const graph& g_;
  list<int> group_;
  list<int> next_member_;  ///< Each group's anchors form a ring.
  list<reading> seen_;
  list<int> last_reader_;  ///< For each group.
  list<bool> delivered_;   ///< For a value that is written as a whole buffer, and so only once.
  int largest_kernel_;
  bool opaque_delivers_, has_frozen_ = false;

  // The anchor being placed.
  int anchor_ = 0, first_reading_ = 0, ops_ = 0, moves_ = 0;
  list<int> sources_;  ///< The groups that it reads.

  constexpr void walk_operands(const node& n, int path) {
    if (n.a) walk(n.a, path);
    if (n.b) walk(n.b, path);
    if (n.c) walk(n.c, path);
  }

  constexpr void walk(int id, int path) {
    if (seen_.data[id].reader == anchor_ && seen_.data[id].path == path) return;
    seen_.data[id] = {anchor_, id, path};
    const node& n = g_.nodes.items.data[id];
    if (n.op == op::input || facts.data[id].anchor) {
      readings.push({anchor_, id, path});
    } else if (is_pointwise(n.op) || n.op == op::reshape) {
      ops_ += n.op != op::reshape;
      walk_operands(n, path);
    } else {
      moves_ += n.op != op::expand;
      const bool single = path == reading::in_order &&
                          (n.op == op::expand || n.op == op::permute || n.op == op::pick);
      walk_operands(n, single ? id : reading::scattered);
    }
  }

  /// Whether `g` iterates like this shape with these axes reduced, ignoring axes of size 1.
  constexpr bool iterates_like(const group& g, int shape_id, i64 axes) const {
    const tuple &a = g_.tuples.items[g.space], &b = g_.tuples.items[shape_id];
    for (int i = 0, j = 0;; ++i, ++j) {
      while (i < a.size && a.at[i] == 1) ++i;
      while (j < b.size && b.at[j] == 1) ++j;
      if (i == a.size || j == b.size) return i == a.size && j == b.size;
      if (a.at[i] != b.at[j] || (g.axes >> i & 1) != (axes >> j & 1)) return false;
    }
  }

  constexpr fit fit_of(const reading& r, const group& host) const {
    const position from = positions[r.source];
    const bool only_delivers =
        g_[r.reader].op == op::store && underlying(g_, g_[r.reader].a) == r.source;
    // A later step of a loop could throw after an earlier one has written.
    if (host.throws && g_[r.source].op == op::result &&
        g_.callees.data[g_[g_[r.source].a].value].is == callee::part::loop)
      return {};
    if (host.kind == kernel_kind::opaque || host.kind == kernel_kind::call)
      return {only_delivers && opaque_delivers_ && !g_.ports.data[g_[r.reader].value].strides &&
                  !delivered_.data[r.source] && g_[r.source].op != op::custom,
              from};
    const bool is_buffer = g_[r.source].op == op::contiguous || g_[r.source].op == op::join;
    if ((is_buffer && !only_delivers) || facts.data[r.source].frames) return {};
    if (r.path == reading::in_order) return {true, from};
    if (r.path == reading::scattered || !from.per_row || from.permute || g_[r.path].op == op::pick)
      return {};
    if (g_[r.path].op == op::permute)
      return {host.kind == kernel_kind::contraction, {true, r.path}};
    const i64 spread = differing_axes(g_.shape(r.path), g_.shape(g_[r.path].a));
    return {host.kind == kernel_kind::row && iterates_like(host, g_.shape_id(r.path), spread), {}};
  }

  /// Where the anchor's cone would stand in a group that it reads, if it can be computed there.
  constexpr fit fit_in(int candidate, const group& own) const {
    const group& host = groups[candidate];
    if (host.kind == kernel_kind::check || host.early != own.early ||
        host.ops + own.ops > largest_kernel_)
      return {};
    fit result{};
    for (int i = first_reading_; i < readings.size; ++i) {
      if (group_of(readings[i].source) != candidate) continue;
      const fit here = fit_of(readings[i], host);
      if (!here.ok || (result.ok && result.at != here.at)) return {};
      result = here;
    }
    if (own.kind != kernel_kind::map)
      result.ok = own.kind == kernel_kind::row && !result.at.per_row &&
                  (host.kind == kernel_kind::map || iterates_like(host, own.space, own.axes));
    return result;
  }

  /// Levels prove that joining makes no cycle; so does a group that nothing reads yet.
  constexpr bool can_follow(int host, const list<int>& sources) const {
    for (const int other : sources)
      if (groups[host].read && other != host && groups[other].level >= groups[host].level)
        return false;
    return true;
  }

  constexpr void move_members(int which, position at) {
    int id = groups[which].member;
    do positions.data[id] = at, id = next_member_.data[id];
    while (id != groups[which].member);
  }

  /// Takes in another group that the anchor reads in the same way, if nothing else needs it first.
  constexpr bool absorb(int host, position at, int other, const group& own) {
    const group guest = groups[other];
    const fit there = guest.read ? fit{} : fit_in(other, own);
    if (!there.ok || groups[host].ops + guest.ops > largest_kernel_) return false;
    if (guest.kind == kernel_kind::map) {
      if (at != position{}) move_members(other, at);
    } else if (guest.kind != kernel_kind::row || groups[host].kind != kernel_kind::row ||
               there.at != at || !iterates_like(groups[host], guest.space, guest.axes)) {
      return false;
    }
    groups[other].merged = host;
    std::swap(next_member_.data[groups[host].member], next_member_.data[guest.member]);
    groups[host].ops += guest.ops;
    groups[host].level = static_cast<int>(greater(groups[host].level, guest.level));
    return true;
  }

  constexpr void place(int id) {
    const node n = g_[id];
    if (n.op == op::result) return static_cast<void>(group_[id] = group_[n.a]);
    const bool reduces = is_reduction(n.op);
    anchor_ = id, moves_ = 0, first_reading_ = readings.size, ops_ = reduces || is_pointwise(n.op);
    const bool calls = n.op == op::call || n.op == op::custom;
    const int inside = inside_of(id);
    if (inside) {
      walk(inside, reading::in_order);
    } else if (calls || n.op == op::join) {
      for (int link = n.a; link; link = g_[link].b)
        walk(g_[link].a, calls ? reading::scattered : reading::in_order);
    } else if (is_opaque(n.op) && n.b) {
      walk(n.a, reading::in_order), walk(n.b, reading::scattered), walk(n.c, reading::scattered);
    } else {
      const bool jumps = facts[id].contracts || is_movement(n.op) || n.op == op::argsort;
      walk_operands(n, jumps ? reading::scattered : reading::in_order);
    }

    const group own{.kind = facts[id].contracts ? kernel_kind::contraction
                            : reduces           ? kernel_kind::row
                            : n.op == op::check ? kernel_kind::check
                            : calls             ? kernel_kind::call
                            : is_opaque(n.op)   ? kernel_kind::opaque
                                                : kernel_kind::map,
                    .early = has_frozen_ && !facts[id].live,
                    .throws = n.op == op::check || (calls && g_.callees.data[n.value].throws),
                    .space = g_.shape_id(reduces            ? n.a
                                         : inside           ? inside
                                         : n.op == op::join ? g_[n.a].a
                                                            : id),
                    .axes = reduces ? n.value : 0,
                    .ops = ops_ + (reduces ? 3 : 1),
                    .level = 0,
                    .read = false,
                    .merged = 0,
                    .member = id};
    arithmetic.push({id, own.space, own.early ? 0 : facts[id].contracts ? 2 : ops_, moves_});

    list<int>& sources = sources_;
    sources.size = 0;
    for (int i = first_reading_; i < readings.size; ++i)
      if (const int source = group_of(readings.data[i].source);
          source && last_reader_.data[source] != id)
        last_reader_.data[source] = id, sources.push(source);

    // A group with a reduction cannot be absorbed into a map, so it is the better host.
    int host = 0;
    position at{};
    for (const int source : sources) {
      if (host &&
          (groups[host].kind != kernel_kind::map || groups[source].kind == kernel_kind::map))
        continue;
      if (const fit there = fit_in(source, own); there.ok && can_follow(source, sources))
        host = source, at = there.at;
    }

    const bool is_new = host == 0;
    if (is_new) host = groups.push(own), last_reader_.push(0);
    else groups[host].ops += own.ops;
    next_member_.data[id] = id;
    std::swap(next_member_.data[id], next_member_.data[groups[host].member]);
    if (group& joined = groups[host]; reduces && joined.kind == kernel_kind::map)
      joined.kind = own.kind, joined.space = own.space, joined.axes = own.axes;
    for (const int other : sources) {
      if (other == host || (!is_new && absorb(host, at, other, own))) continue;
      groups[other].read = true;
      groups[host].level = static_cast<int>(greater(groups[host].level, groups[other].level + 1));
    }
    if (n.op == op::store && !is_new) delivered_[underlying(g_, n.a)] = true;
    group_[id] = host;
    positions[id] = reduces ? position{true, 0} : at;
  }
};

}  // namespace ingot::detail
