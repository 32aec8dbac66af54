// Works out a stream's latency and the size of its queues, by counting frames sample by sample.
#pragma once

#include <ingot/stream/compiled.hpp>
#include <ingot/stream/queue.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Fills in the count of each timing after so many samples.
INGOT_DETAIL_INLINE void count_ticks(const stream_layout& layout, i64 samples, i64* counts) {
  INGOT_DETAIL_UNROLL(64)
    for (int i = 0; i < layout.timings.size; ++i)
      counts[i] = count_at(layout.timings.data[i], counts, samples);
}

/// Calls `visit(samples)` with `counts` filled in, for each number of samples up to where the
/// start-up is over and all has repeated, with a period that is a multiple of the one given.
void count_samples(const stream_layout& layout, i64* counts, auto visit, i64 period = 1) {
  i64 start_up = 0;
  for (const timing& t : layout.timings) {
    const frame_rate from = layout.timings.data[t.a].rate;
    start_up += (greater(t.plus, -t.plus) + t.over) * from.samples / greater(from.frames, 1) + 1;
    period = std::lcm(period, t.rate.samples);
  }
  for (i64 samples = 0; samples <= start_up + 2 * period; ++samples) {
    count_ticks(layout, samples, counts);
    visit(samples);
  }
}

/// The least delay with which the results are ready after any multiple of `unit` samples.
INGOT_DETAIL_COLD inline i64 find_latency(const stream_layout& layout, i64 unit, i64* counts) {
  i64 latency = 0;
  count_samples(
      layout, counts,
      [&](i64 samples) {
        if (samples % unit != 0) return;
        for (const stream_end& result : layout.results)
          latency = greater(latency, layout.rate.frames_for(samples) -
                                         counts[layout.queues.data[result.queue].ticks]);
      },
      unit);
  return latency;
}

/// How far a timing can get ahead of its rate, in ticks times `rate.samples`.
struct tick_lead {
  i64 lowest, rise;
};

/// Fills in the most ticks of each timing that `piece` samples can bring.
INGOT_DETAIL_COLD inline void find_most_ticks(const stream_layout& layout, i64 piece, i64* counts,
                                              tick_lead* leads, i64* most) {
  count_samples(layout, counts, [&](i64 samples) {
    for (int i = 0; i < layout.timings.size; ++i) {
      const frame_rate rate = layout.timings.data[i].rate;
      const i64 lead = counts[i] * rate.samples - samples * rate.frames;
      leads[i].lowest = lesser(leads[i].lowest, lead);
      leads[i].rise = greater(leads[i].rise, lead - leads[i].lowest);
    }
  });
  for (int i = 0; i < layout.timings.size; ++i) {
    const frame_rate rate = layout.timings.data[i].rate;
    most[i] = greater((piece * rate.frames + leads[i].rise) / rate.samples, 1);
  }
}

/// Lays the queues out from the start of a stream's memory. Returns their bytes.
INGOT_DETAIL_COLD inline i64 place_queues(const stream_layout& layout, i64 piece, i64 latency,
                                          const i64* most_ticks, i64* counts, frame_queue* queues) {
  // At first a ring is the most frames that wait between two calls, or 1 if any are skipped.
  const auto note_next = [&](int queue, i64 frame, i64 written_ticks) {
    const queue_form& form = layout.queues.data[queue];
    const i64 waiting = written_ticks * form.per + form.prefix - frame;
    queues[queue].ring = greater(queues[queue].ring, waiting < 0 ? 1 : waiting);
  };
  const auto ticks_of = [&](int queue) { return counts[layout.queues.data[queue].ticks]; };
  for (const queue_reader& r : layout.readers) note_next(r.queue, r.frames.offset, 0);
  count_samples(layout, counts, [&](i64 samples) {
    // Frame 0 keeps its place until the prefix has been written.
    for (int i = 0; i < layout.queues.size; ++i)
      if (const int gate = layout.queues.data[i].prefix_ticks;
          samples == 0 || (gate != no_timing && counts[gate] == 0))
        note_next(i, 0, samples > 0 ? ticks_of(i) : 0);
    for (const queue_reader& r : layout.readers)
      if (r.frames.step > 0 || counts[r.ticks] == 0)
        note_next(r.queue, counts[r.ticks] * r.frames.step + r.frames.offset, ticks_of(r.queue));
    for (const stream_end& result : layout.results)
      note_next(result.queue, layout.rate.frames_for(samples) - latency, ticks_of(result.queue));
  });

  const auto note_run = [&](int queue, i64 frames) {
    queues[queue].overrun = greater(queues[queue].overrun, frames);
  };
  for (const queue_reader& r : layout.readers)
    note_run(r.queue, r.frames.extent(most_ticks[r.ticks]));
  for (const stream_end& result : layout.results)
    note_run(result.queue, layout.rate.frames_for(piece));
  i64 end = 0;
  for (int i = 0; i < layout.queues.size; ++i) {
    const queue_form& form = layout.queues.data[i];
    const i64 fresh = most_ticks[form.ticks] * form.per;
    note_run(i, greater(fresh, form.prefix));
    frame_queue& queue = queues[i];
    if (queue.ring > 0) queue.ring = greater(queue.ring + fresh, queue.overrun);
    queue.start = end, queue.frame_bytes = form.frame_bytes;
    end += round_up(queue.bytes(), alignment);
  }
  return end;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
