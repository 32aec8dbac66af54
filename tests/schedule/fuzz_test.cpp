// Takes random graphs through every pass, and runs their kernels against the reference interpreter.
//
// INGOT_FUZZ_FIRST and INGOT_FUZZ_COUNT choose other seeds.
#include <doctest/doctest.h>

#include <ingot/backend/cpu/layout.hpp>
#include <ingot/backend/cpu/translate.hpp>
#include <ingot/rules/differentiate.hpp>

#include <cstdlib>

#include "support/interpreter_schedule.hpp"
#include "support/random_graph.hpp"

using namespace support;

namespace {

#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
constexpr int usual_count = 10000;
#else
constexpr int usual_count = 1000;
#endif

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : otherwise;
}

/// How often the graphs reached each feature, so that the test cannot pass by missing them.
using census = std::map<std::string, int>;

void take_census(const planned& plan, census& seen) {
  for (const scheduled_kernel& k : plan.s.kernels) ++seen[kind_text(k.kind)];
  seen["early kernel"] += plan.s.early_kernels;
  for (const placement& place : plan.s.places) seen["transposed epilogue"] += place.at.permute != 0;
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

void spoil_an_index(const random_graph& source, dice& roll, call& given) {
  for (const auto& [input, limit] : source.index_limits)
    if (elements& ids = given.inputs[input]; !ids.empty() && roll.one_in(8))
      ids[roll.below(std::ssize(ids))] = roll.among({-1, -100, 100000});
}

/// Throws at the first fault. `report` then holds the graph as far as it got.
void try_seed(int seed, census& seen, std::string& report) {
  dice roll(seed);
  random_graph source(roll);
  graph& g = source.g;
  report = graph_text(g);
  validate(g);
  differentiate(g);
  validate(g);

  call given = random_call(g, roll, source.index_limits);
  spoil_an_index(source, roll, given);
  const auto reference = try_interpret(g, given);

  simplify(g);
  validate(g);
  choose_cpu_layouts(g);
  validate(g);
  // Simplifying may drop a check along with the only value that needed it.
  const auto wanted = try_interpret(g, given);
  if (reference && !wanted) complain("once simplified, a check rejects good indices");
  if (reference && wanted)
    if (const std::string wrong = difference(*wanted, *reference); !wrong.empty())
      complain("once simplified, " + wrong);

  report = graph_text(g);
  const planned plan(g);
  report += schedule_text(g, plan.s);
  const size_values size(g.sizes.terms, given.variables);
  for (int i = 0; i < std::ssize(given.variables); ++i)
    report += size_text(first_symbol + i) + "=" + std::to_string(size(first_symbol + i)) + " ";
  seen["shared result"] += expect_outcome(plan, given, wanted);
  seen["bad index"] += !wanted;
  take_census(plan, seen);

  for (int k = 0; k < plan.s.kernels.size; ++k) {
    if (plan.s.kernels[k].kind == kernel_kind::contraction)
      expect_one_sum_of_products(plan.kernels[k]);
    if (translate(g, plan.s, k).words.size == 0) complain("a translated kernel has no words");
  }
}

}  // namespace

TEST_CASE("the kernels of a random graph compute, bit for bit, what the graph says") {
  const int first = setting("INGOT_FUZZ_FIRST", 0),
            count = setting("INGOT_FUZZ_COUNT", usual_count);
  census seen;
  std::map<std::string, std::string> shortest;  // For each fault, with its numbers left out.
  for (int seed = first; seed < first + count; ++seed) {
    std::string report;
    try {
      try_seed(seed, seen, report);
    } catch (const std::exception& e) {
      std::string fault = e.what();
      report.insert(0, "seed " + std::to_string(seed) + ": " + e.what() + "\n");
      fault = fault.substr(0, fault.find("element"));
      std::erase_if(fault, [](char c) { return c >= '0' && c <= '9'; });
      ++seen[fault];
      if (std::string& best = shortest[fault]; best.empty() || report.size() < best.size())
        best = report;
    }
  }
  for (const auto& entry : shortest)
    FAIL_CHECK(seen[entry.first] << " graphs fail like this one, " << entry.second);

  if (count < usual_count) return;
  for (const std::string feature : {"map", "row", "contraction", "check", "copy", "early kernel",
                                    "transposed epilogue", "shared result", "bad index"})
    CHECK_MESSAGE(seen[feature] > 0, "no graph had a ", feature);
}
