// Takes random graphs through every pass, and runs their kernels against the Eigen backend.
#include <doctest/doctest.h>

#include <ingot/backend/cpu/compile/pipeline.hpp>

#include "schedule/dedup.hpp"
#include "support/fuzzing.hpp"
#include "support/interpreter_schedule.hpp"

using namespace support;

namespace {

#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
constexpr int usual_count = 10000;
#else
constexpr int usual_count = 300;
#endif

void note_ops(const graph& g, census& seen) {
  for (int id = 1; id < g.size(); ++id) {
    const bool sheared = (g[id].op == op::slice || g[id].op == op::pad) && g.attribute(id).size > 3;
    seen[std::string(sheared ? "sheared " : "") + name_of(g[id].op)] = 1;
  }
}

void note_kernels(const graph& g, const schedule& s, census& seen) {
  for (const scheduled_kernel& k : s.kernels) {
    seen[std::string(name_of(k.kind)) + " kernel"] = 1;
    const node n = g[k.first_member], base = g[underlying(g, n.a)];
    seen["scatter in place"] |= k.kind == kernel_kind::opaque && n.b && base.op == op::input &&
                                s.places[k.first_member].buffer == base.value;
  }
  seen["piece"] = s.pieces.size > 0;
  seen["early kernel"] = s.early_kernels > 0;
  for (const placement& place : s.places) {
    seen["transposed epilogue"] |= place.at.permute != 0;
    seen["frame"] |= place.inside != 0, seen["reordered axes"] |= place.minor != 0;
  }
}

/// What a backend relies on when it takes a contraction apart into two factors and an epilogue.
void expect_one_sum_of_products(const lowered_kernel& k) {
  int sums = 0;
  for (int id = 1; id < k.size(); ++id) {
    if (!is_reduction(k[id].op)) continue;
    if (++sums > 1 || k[id].op != op::reduce_sum || k[k[id].a].op != op::multiply)
      complain("a contraction is not one sum of products");
  }
}

using scheduler = schedule (*)(graph&);
schedule as_it_is(graph& g) { return schedule_for_cpu(g, 0, true); }

/// One example's way through the passes.
struct trial {
  std::string fault;    ///< Empty if there is none.
  std::string listing;  ///< The simplified graph and its kernels, as far as they were made.
  census seen;

  explicit trial(const example& e, scheduler plan = as_it_is) {
    graph g = copy_of(e.g);
    try {
      run(g, e.given, plan);
    } catch (const std::exception& error) {
      fault = error.what();
    }
  }

  std::string kind() const { return kind_of(fault); }

 private:
  void run(graph& g, const call& given, scheduler plan_for) {
    validate(g), note_ops(g, seen);
    differentiate(g);
    validate(g), note_ops(g, seen);
    expectation wanted(g, given);

    simplify(g), validate(g);
    choose_cpu_layouts(g), interleave_strided_pads(g), validate(g);
    listing = graph_text(g);
    // Simplifying may drop a check along with the only value that needed it.
    if (wanted.fails_a_check()) wanted = expectation(g, given);
    else wanted.require(try_interpret(g, given), "once simplified");

    // A third keep their short axes, so that small graphs still reach every other kind of kernel.
    if (g.size() % 3 != 0) unroll_short_axes(g), validate(g), note_ops(g, seen);
    if (g.unrolled) listing += "unrolled:\n" + graph_text(g);
    const planned plan(g, plan_for(g));
    listing += schedule_text(g, plan.s);
    const outcome got = run_every_way(plan, given);
    seen["difference in rounding"] = wanted.require(got.ports, "once scheduled");
    seen["shared result"] = got.shared_results > 0, seen["bad index"] = !got.ports;
    note_kernels(g, plan.s, seen);

    for (int k = 0; k < plan.s.kernels.size; ++k) {
      if (plan.s.kernels[k].kind == kernel_kind::contraction)
        expect_one_sum_of_products(plan.kernels[k]);
      if (translate(g, plan.s, k).parameters.size() == 0)
        complain("a translated kernel has no parameters");
    }
    const int duplicates = check_duplicates(g, plan.s);
    if (duplicates < 0) complain("a kernel's own translation differs from its duplicate's");
    seen["duplicate kernel"] = duplicates > 0;
  }
};

example reproducer(int seed, scheduler plan = as_it_is) {
  const std::string kind = trial(example_for(seed), plan).kind();
  return shrunk(example_for(seed), [&](const example& e) { return trial(e, plan).kind() == kind; });
}

std::string report(const example& e, scheduler plan = as_it_is) {
  const trial t(e, plan);
  return t.fault + "\n" + example_text(e) + "simplified:\n" + t.listing;
}

/// The planted bug: the last two slots of the workspace become one, which is large enough for both.
schedule with_a_slot_reused(graph& g) {
  schedule s = make_schedule(g);
  const int last = s.slots.size - 1;
  if (last < 1 || s.slots[last].early || s.slots[last - 1].early) return s;
  s.slots[last - 1].bytes = g.sizes.most(s.slots[last - 1].bytes, s.slots[last].bytes);
  while (s.sizes.size < g.sizes.terms.size) s.sizes.push(g.sizes.terms[s.sizes.size]);
  for (placement& place : s.places) place.buffer -= place.buffer == s.first_slot() + last;
  return s;
}

}  // namespace

TEST_CASE("the kernels of a random graph compute what the Eigen backend does") {
  const auto [first, count] = seed_range(usual_count);
  census seen;
  std::map<std::string, std::vector<int>> failures;
  for (int seed = first; seed < first + count; ++seed) {
    const trial t(example_for(seed));
    if (!t.fault.empty()) failures[t.kind()].push_back(seed);
    for (const auto& [feature, found] : t.seen) seen[feature] += found;
  }
  for (const auto& [kind, seeds] : failures) {
    const std::string text = std::to_string(seeds.size()) + " graphs fail like that of seed " +
                             std::to_string(seeds[0]) +
                             ", cut down here: " + report(reproducer(seeds[0]));
    FAIL_CHECK(text);
  }

  if (count < 2000) return;
  CHECK(seen["difference in rounding"] < count / 100);
  for (const std::string feature : {"map kernel",
                                    "row kernel",
                                    "contraction kernel",
                                    "check kernel",
                                    "opaque kernel",
                                    "copy kernel",
                                    "early kernel",
                                    "duplicate kernel",
                                    "transposed epilogue",
                                    "shared result",
                                    "bad index",
                                    "scatter in place",
                                    "grad",
                                    "sheared slice",
                                    "sheared pad",
                                    "gather",
                                    "cumsum",
                                    "scatter",
                                    "scatter_add",
                                    "graft",
                                    "bitcast",
                                    "scramble",
                                    "exp2",
                                    "log2",
                                    "atan2",
                                    "frame",
                                    "pick",
                                    "join",
                                    "piece",
                                    "reordered axes"})
    CHECK_MESSAGE(seen[feature] >= count / 1000, "too few graphs had a ", feature);
}

TEST_CASE("a slot that is reused too early is caught, and cut down to a few nodes") {
  int caught = 0, fewest_nodes = 1000;
  for (int seed = 0; seed < 300 && caught < 5; ++seed) {
    const example whole = example_for(seed);
    if (!trial(whole, with_a_slot_reused).kind().starts_with("once scheduled, port")) continue;
    ++caught;
    const example least = reproducer(seed, with_a_slot_reused);
    INFO(report(least, with_a_slot_reused));
    CHECK(trial(least).fault.empty());
    CHECK(!trial(least, with_a_slot_reused).fault.empty());
    fewest_nodes = std::min(fewest_nodes, least.g.size() - 1);
    CHECK(least.g.size() < whole.g.size());
  }
  CHECK(caught == 5);
  CHECK(fewest_nodes <= 12);
}
