// The recent frames of one value, any run of which can be read or written as one piece of memory.
#pragma once

#include <ingot/core/scalar.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A ring, whose first frames stand again after its end. So no history is ever moved, and a write
/// copies no more than it wrote.
struct frame_queue {
  i64 start;  ///< In the stream's memory.
  i64 frame_bytes;
  i64 ring;     ///< Its frames; 0 if every frame is used up in the call that wrote it.
  i64 overrun;  ///< The frames that stand twice.
  i64 base;     ///< The number of the frame at its start.

  i64 bytes() const { return (ring + overrun) * frame_bytes; }

  INGOT_DETAIL_INLINE i64 slot_of(i64 frame) const {
    const i64 slot = frame - base;
    return slot < 0 ? slot + ring : slot;
  }
  INGOT_DETAIL_INLINE char* find(char* memory, i64 frame) const {
    return memory + start + slot_of(frame) * frame_bytes;
  }

  /// Where frames from this one on are to be written. The call's first was `earliest`.
  INGOT_DETAIL_INLINE char* open(char* memory, i64 frame, i64 earliest) {
    if (ring == 0) base = earliest;
    else if (frame - base >= ring) base += ring;
    return find(memory, frame);
  }

  /// Once they have been. `each` is `frame_bytes`, which the caller may know at compile time.
  INGOT_DETAIL_INLINE void close(char* memory, i64 frame, i64 count, i64 each) const {
    if (ring == 0) return;
    char* const first = memory + start;
    const i64 slot = slot_of(frame);
    const auto copy = [&](i64 to, i64 from, i64 frames) {
      std::memcpy(first + to * each, first + from * each, static_cast<std::size_t>(frames * each));
    };
    if (count == 1) {
      if (slot < overrun) copy(ring + slot, slot, 1);
      return;
    }
    if (slot + count > ring) copy(0, ring, slot + count - ring);
    if (slot < overrun) copy(ring + slot, slot, lesser(lesser(slot + count, ring), overrun) - slot);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
