// Checks by brute force that a mask is dropped only where the image's border gives the same zero.
//
// Each layout is read through a chain of movements. The kernel is lowered as for a device, and then
// every work-item is run here on a model of an image. The Eigen backend says what is right.
#include <doctest/doctest.h>

#include <ingot/graph/window.hpp>
#include <ingot/backend/opencl/unroll.hpp>
#include <random>

#include "support/interpreter.hpp"

using namespace support;
using namespace ingot::detail::on_opencl;

namespace {

/// An input that holds 1, 2, 3 and so on, and what is done to it.
struct chain {
  graph g;
  tuple stored;
  int last;

  explicit chain(const tuple& shape) : stored(shape) {
    const int type = make_type(dtype::float32, g.tuples.intern(shape));
    g.ports.push({type, 0, false, 0, false});
    last = g.add({op::input, type, 0, 0, 0, g.inputs++});
  }

  tuple shape() const { return g.shape(last); }
  chain& crop(int axis, i64 start, i64 length, i64 step = 1) {
    return last = restride(g, op::slice, last, axis, {start, step, length}), *this;
  }
  chain& pad(int axis, i64 before, i64 after) {
    const i64 length = before + shape().at[axis] + after;
    return last = restride(g, op::pad, last, axis, {before, 1, length}), *this;
  }
  chain& reshape(const tuple& to) { return last = reshape_to(g, last, to), *this; }
};

/// What `read_imagef` gives with `CLK_ADDRESS_CLAMP`. The padding lanes hold -1.
class model_image {
  i64 width_, height_;
  elements lanes_;

 public:
  model_image(const layout& how, const tuple& shape)
      : width_(how.width(shape)), height_(how.height(shape)), lanes_(width_ * height_ * 4, -1) {
    for_each_index(shape, [&](const tuple& index, i64 offset) {
      const auto along = [&](const tuple& axes) {
        i64 flat = 0;
        for (int i = 0; i < axes.size; ++i)
          flat = flat * shape.at[axes.at[i]] + index.at[axes.at[i]];
        return flat;
      };
      const i64 channel = index.at[how.lanes], blocks = (shape.at[how.lanes] + 3) / 4;
      const i64 x = along(how.across) * blocks + channel / 4;
      lanes_.at((along(how.down) * width_ + x) * 4 + channel % 4) = static_cast<double>(offset + 1);
    });
  }

  i64 read(i64 x, i64 y, i64 lane) const {
    const bool inside = x >= 0 && x < width_ && y >= 0 && y < height_;
    return inside ? static_cast<i64>(lanes_[(y * width_ + x) * 4 + lane]) : 0;
  }
};

/// The nodes of one work-item. Every element is a whole number.
std::vector<i64> evaluate(const graph& s, const tuple& counters, const model_image& pixels) {
  std::vector<i64> v(s.size());
  for (int id = 1; id < s.size(); ++id) {
    const node n = s[id];
    if (n.op == op::constant) v[id] = n.value;
    else if (n.op == op::loop) v[id] = counters.at[n.value];
    else if (n.op == op::where) v[id] = v[n.a] ? v[n.b] : v[n.c];
    else if (n.op == op::result) v[id] = pixels.read(v[s[s[n.a].a].a], v[s[s[n.a].a].b], n.value);
    else if (n.op != op::load && n.op != op::operand)
      v[id] = scalar_result(n.op, dtype::int64, dtype::int64, v[n.a], v[n.b]);
  }
  return v;
}

enum class outcome : std::uint8_t { demoted, no_mask, dropped, gated };

bool has_mask(const loop_kernel& kernel) {
  return std::ranges::any_of(kernel.accesses,
                             [&](int id) { return kernel.k[id].op == op::load && kernel.k[id].b; });
}

outcome check(chain& c, const layout& how) {
  add_result(c.g, c.last);
  elements counting(count_of(c.stored));
  std::iota(counting.begin(), counting.end(), 1);
  const elements expected = interpret(c.g, {{}, {counting}}).at(1);

  graph g = specialised(c.g, {}, nullptr);
  const fusion fused(g, {.frames = false, .opaque_delivers = false});
  const schedule plan = schedule_for_device(g, fused);
  REQUIRE(plan.kernels.size == 1);
  const loop_kernel kernel(g, fused.facts, plan, 0);
  table<layout> layouts(g.size());
  for (int id = 1; id < g.size(); ++id)
    if (g[id].op == op::input) layouts[id] = how;
  const target can;
  const tiling tiles(kernel, layouts, can);
  if (tiles.problem) return outcome::demoted;
  const unrolled_kernel body(g, kernel, tiles, layouts);
  if (body.problem) return outcome::demoted;

  const model_image pixels(how, c.stored);
  elements got(expected.size(), not_a_number);
  tuple trips{};
  for (const i64 count : body.trips) trips.push(count);
  for_each_index(trips, [&](const tuple& counters, i64) {
    const std::vector<i64> v = evaluate(body.s, counters, pixels);
    for (const on_opencl::write& w : body.writes)
      for (std::size_t i = 0; i < w.data.size(); ++i)
        if (!w.valid[i] || v[w.valid[i]]) got.at(v[w.at[i]]) = static_cast<double>(v[w.data[i]]);
  });
  if (const std::string fault = difference({got}, {expected}); !fault.empty())
    FAIL(fault, "\nlanes ", how.lanes, ", across ", tuple_text(how.across), ", down ",
         tuple_text(how.down), "\n", support::graph_text(c.g));
  return !body.gated_pixels.empty() ? outcome::gated
         : has_mask(kernel)         ? outcome::dropped
                                    : outcome::no_mask;
}

class random_chains {
  std::mt19937 rng_{1};

  i64 below(i64 count) { return static_cast<i64>(rng_() % count); }
  i64 one_of(std::initializer_list<i64> all) { return all.begin()[below(std::ssize(all))]; }
  int any_axis(const chain& c) { return static_cast<int>(below(c.shape().size)); }

  void crop(chain& c, int axis) {
    const i64 size = c.shape().at[axis], start = std::min(one_of({0, 0, 1, 4}), size - 1);
    const i64 step = one_of({1, 1, 1, 2}), most = (size - start + step - 1) / step;
    if (below(6) == 0) c.crop(axis, size - 1, size, -1);
    else c.crop(axis, start, std::max<i64>(1, most - one_of({0, 0, 1, 4})), step);
  }

  /// Merges two neighbours, and may split them elsewhere.
  void reshape(chain& c) {
    const tuple from = c.shape();
    const i64 axis = below(from.size - 1), both = from.at[axis] * from.at[axis + 1];
    i64 major = 1 + below(std::min<i64>(both, 6));
    while (both % major != 0) --major;
    c.last = regrouped(c.g, c.last, axis, 2, {major, both / major});
  }

  void windows(chain& c, int axis) {
    sliding how{};
    how.stride = one_of({1, 1, 2}), how.dilation = one_of({1, 2});
    how.before = one_of({0, 1, 2}), how.after = one_of({0, 1, 2});
    if (c.shape().at[axis] < 5 || c.shape().size > 4) return;
    c.pad(axis, how.before, how.after);
    const i64 count = (c.shape().at[axis] - 2 * how.dilation - 1) / how.stride + 1;
    c.last = slide(c.g, c.last, axis, {0, how.stride, count}, 3, how.dilation);
  }

 public:
  outcome check_next() {
    // Unrolling could hide a fault on a short axis, so most are at least 9 long.
    const tuple shape{4,
                      {one_of({1, 1, 2, 3}), one_of({1, 3, 4, 8, 10, 12}), one_of({1, 2, 9}),
                       one_of({1, 9, 10, 16})}};
    const layout how = below(2)
                           ? public_layout(false)
                           : image_layout(static_cast<int>(one_of({1, 1, 3})), shape,
                                          static_cast<int>(shape.at[2] > 1 && below(2)), false);
    chain c(shape);
    const auto pad = [&] { c.pad(any_axis(c), one_of({0, 1, 2, 4}), one_of({0, 1, 3, 4})); };
    for (i64 steps = below(3); steps > 0; --steps) below(2) ? crop(c, any_axis(c)) : reshape(c);
    for (i64 steps = 1 + below(2); steps > 0; --steps) below(4) ? pad() : windows(c, any_axis(c));
    if (below(4) == 0) below(2) ? crop(c, any_axis(c)) : reshape(c);
    return check(c, how);
  }
};

}  // namespace

TEST_CASE("every element is right in thousands of layouts") {
  random_chains chains;
  std::map<outcome, int> seen;
  for (int i = 0; i < 6000; ++i) ++seen[chains.check_next()];
  CHECK(seen[outcome::dropped] >= 1000);
  CHECK(seen[outcome::gated] >= 1000);
  MESSAGE(seen[outcome::dropped], " dropped, ", seen[outcome::gated], " gated, ",
          seen[outcome::demoted], " demoted");
}

TEST_CASE("padding rows and columns needs no gate, whatever the batch and the channels") {
  for (const i64 batch : {1, 2, 3})
    for (const i64 channels : {1, 3, 4, 6, 8})
      for (const i64 before : {1, 2}) {
        CAPTURE(batch);
        CAPTURE(channels);
        chain c({4, {batch, channels, 9, 10}});
        CHECK(check(c.pad(2, before, 1).pad(3, 3, before), public_layout(false)) ==
              outcome::dropped);
      }
}

TEST_CASE("a pixel that is in the image keeps its gate") {
  const auto channels_last = [](const chain& c) { return image_layout(3, c.stored, 1, false); };
  chain cropped({4, {1, 1, 16, 4}}), reshaped({4, {1, 1, 16, 4}}), channels({4, {1, 1, 2, 8}});
  CHECK(check(cropped.crop(2, 0, 8).pad(2, 0, 1), channels_last(cropped)) == outcome::gated);
  CHECK(check(reshaped.reshape({3, {2, 8, 4}}).pad(1, 0, 1), channels_last(reshaped)) ==
        outcome::gated);
  CHECK(check(channels.pad(3, 0, 4), channels_last(channels)) == outcome::gated);
}
