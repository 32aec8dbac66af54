// The schedule of a graph: its kernels in order, and the buffer that holds each value.
#pragma once

#include <ingot/schedule/fuse.hpp>

namespace ingot::detail {

struct scheduled_kernel {
  kernel_kind kind;
  int space;
  i64 axes;
  int first_member;  ///< An anchor; the rest follow through `placement::next_member`.
  int packed;        ///< A buffer in which a backend may keep a frozen operand, or -1.
  i64 flops, bytes;  ///< Sizes. The bytes are those of the buffers that it reads and writes.
  int moves;         ///< Its movement ops and leaves, which take the longest to lower.
  int lead;          ///< The first piece of the same kernel, by which all else knows it; or itself.
  int piece;         ///< 1 + its place in `schedule::pieces`, or 0 if it covers all of `space`.
  bool in_place;     ///< It may write to memory that it reads, so no iteration can run twice.
};

/// A box within a kernel's space. See `pieces.hpp`.
struct kernel_piece {
  tuple start, extent;
  int axis, copies;  ///< Each iteration does this many such boxes, end to end along that axis.
};

struct placement {
  int kernel;  ///< -1 for a node that is not an anchor.
  int next_member;
  int buffer;   ///< Where other kernels find the value, or -1.
  bool stored;  ///< Whether this anchor is the one that writes the buffer.
  bool single_use;
  position at;
  int minor;   ///< A bit for each axis that comes last in the buffer.
  int inside;  ///< For a frame, the value that it pads.
};

/// A piece of the workspace, or of the memory for folded constants. Values take turns in it.
struct slot {
  i64 bytes;
  bool early;
};

/// When a port is touched, for telling whether a result may share memory with an input.
struct port_use {
  int last_read;  ///< A kernel, or -1.
  int written;    ///< A kernel, or -1.
  /// The order in which that kernel reads (an input) or writes (a result) it; -1 if there are
  /// several. An element that is read and written in the same order is read first.
  int order;
};

/// Buffers are numbered: the ports, the literals, the scratch area, the slots.
struct schedule {
  list<scheduled_kernel> kernels;  ///< The early ones come first.
  list<placement> places;          ///< For each node.
  list<slot> slots;
  list<port_use> uses;  ///< For each port.
  list<kernel_piece> pieces;
  list<size_term> sizes;  ///< The graph's, and more.
  int early_kernels;

  constexpr int literal_buffer() const { return uses.size; }
  constexpr int scratch_buffer() const { return uses.size + 1; }
  constexpr int first_slot() const { return uses.size + 2; }

  constexpr kernel_piece piece_of(const graph& g, int k) const {
    if (const int piece = kernels.data[k].piece) return pieces.data[piece - 1];
    const tuple& space = g.tuples.items.data[kernels.data[k].space];
    return {{space.size, {}}, space, 0, 1};
  }
};

/// A schedule between two constant evaluations.
template <int Room>
struct kept_schedule {
  kept_list<scheduled_kernel, Room> kernels;
  kept_list<placement, Room, 8> places;
  kept_list<slot, Room> slots;
  kept_list<port_use, Room> uses;
  kept_list<kernel_piece, Room> pieces;
  kept_list<size_term, Room> sizes;
  int early_kernels;

  constexpr int room() const {
    return room_for(
        {kernels.room(), places.room(), slots.room(), uses.room(), pieces.room(), sizes.room()});
  }

  static constexpr kept_schedule of(const schedule& s) {
    kept_schedule kept{};
    kept.kernels.keep(s.kernels), kept.places.keep(s.places), kept.slots.keep(s.slots);
    kept.uses.keep(s.uses), kept.pieces.keep(s.pieces), kept.sizes.keep(s.sizes);
    kept.early_kernels = s.early_kernels;
    return kept;
  }

  constexpr schedule borrow() const {
    return {kernels.borrow(), places.borrow(), slots.borrow(), uses.borrow(),
            pieces.borrow(),  sizes.borrow(),  early_kernels};
  }
};

}  // namespace ingot::detail
