// Checks every rule of every table from its own pattern, and that unsound rules are caught.
#include <doctest/doctest.h>

#include <sstream>
#include <ingot/backend/cpu/compile/layout.hpp>
#include <ingot/backend/cpu/compile/strided_pads.hpp>
#include <ingot/backend/opencl/indices.hpp>
#include <ingot/rules/movement.hpp>

#include <cfloat>
#include <filesystem>
#include <fstream>
#include <set>

#include "rules/checker/check.hpp"

using namespace ingot::detail;
using namespace ingot::detail::notation;
using checker::domain;

namespace {

// Unoptimised and under the sanitizers, a trial takes some 25 times as long.
#ifdef __OPTIMIZE__
constexpr int thinning = 1;
#else
constexpr int thinning = 10;
#endif

void for_each_table(auto visit) {
  visit(simplify_rules, domain::tensors);
  visit(cpu_layout_rules, domain::tensors);
  visit(strided_pad_rules, domain::tensors);
  visit(gradient_rules, domain::gradients);
  visit(index_rules, domain::indices);
  visit(on_opencl::affine_rules, domain::indices);
  visit(movement_rules, domain::elements);
}

/// The string that follows each `rules(` or `make_table(` in the library's source.
std::set<std::string> tables_in_the_library() {
  std::set<std::string> names;
  const auto library = std::filesystem::path(__FILE__).parent_path() / "../../include";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(library)) {
    if (!entry.is_regular_file()) continue;
    std::string text;
    std::ifstream file(entry.path());
    std::getline(file, text, '\0');
    for (const std::string call : {"rules(", "make_table("})
      for (std::size_t end = 0; (end = text.find(call, end)) != std::string::npos;)
        if (end = text.find_first_not_of(" \n", end + call.size()); text[end] == '"')
          names.insert(text.substr(end + 1, text.find('"', end + 1) - end - 1));
  }
  return names;
}

template <class Context>
bool is_reported(const basic_rule<Context>& planted, domain of, const char* words = " where ") {
  const std::string fault = checker::check_rule(planted, of).fault;
  std::string first_line;
  std::getline(std::istringstream(fault) >> std::ws, first_line);
  return first_line.find(words) != std::string::npos;
}

/// op(pad(x)) as pad(op(x)), which needs op(0) to be 0.
int pad_last(graph& g, const match& found) {
  node padding = g[g[found.root].a];
  padding.a = g.make(g[found.root].op, found[x]);
  return g.add(padding);
}

/// An element of a pad as the masked element of its source, which is right only after a load.
int pad_without_select(index_graph& g, const match& found) {
  const int right = through_pad(g, found);
  return g[right].op == op::where ? g[right].b : right;
}

/// The right value, from a read that can leave its tensor.
int pad_without_mask(index_graph& g, const match& found) {
  const node right = g[through_pad(g, found)];
  if (right.op != op::where) return 0;
  return g.make(op::where, right.a, element_at(g, g[right.b].a, g.attribute(right.b)), right.c);
}

int permute_backward(index_graph& g, const match& found) {
  element_request r(g, found);
  const tuple order = g.attribute(r.id), wanted = r.indices;
  for (int i = 0; i < order.size; ++i) r.indices.at[i] = wanted.at[order.at[i]];
  return r.of_source(g);
}

}  // namespace

TEST_CASE("every rule of every table fires, and is right each time") {
  for_each_table([](const auto& table, domain of) {
    for (int number = 0; const auto& each : table.rules) {
      const checker::report found = checker::check_rule(each, of, thinning);
      CHECK_MESSAGE(found.fault.empty(), "rule ", number, " of ", std::string(table.name), ": ",
                    found.fault);
      ++number;
    }
  });
}

TEST_CASE("no table of the library is left out") {
  std::set<std::string> unchecked = tables_in_the_library();
  unchecked.erase("user");  // It holds what `with_rules` is given, and no rule of the library.
  unchecked.erase("direct fold");  // It needs deeper graphs, which direct_fold_test.cpp builds.
  unchecked.erase(
      "scatter runs");  // Only the CPU's kernels can run its result: see ops/offset_test.cpp.
  unchecked.erase("saturation");  // It needs two exact bounds: see backend/narrow_lanes_test.cpp.
  unchecked.erase("stream");  // It needs a signal that never ends: see generated/write_streams.py.
  for_each_table([&](const auto& table, domain) { CHECK(unchecked.erase(table.name) == 1); });
  for (const std::string& name : unchecked) FAIL_CHECK("add \"", name, "\" to for_each_table");
}

TEST_CASE("a rule that is wrong only for NaN, infinity, a zero's sign or overflow is reported") {
  CHECK(is_reported(rule(x * zero, zero), domain::tensors));
  CHECK(is_reported(rule(x / x, one), domain::tensors));
  CHECK(is_reported(rule(x - x, zero), domain::tensors));
  CHECK(is_reported(rule(x + zero, x), domain::tensors));
  CHECK(is_reported(rule(zero - x, -x), domain::tensors));
  CHECK(is_reported(rule(equal(x, x), one), domain::tensors));
  CHECK(is_reported(rule((x + x) * 0.5, x), domain::tensors));
  CHECK(is_reported(rule(x * 0.5 * 2.0, x), domain::tensors));
  CHECK(is_reported(rule(x + y + z, x + (y + z)), domain::tensors));
  CHECK(is_reported(rule(x < x + one, one, is_integer(x)), domain::tensors));
  CHECK(is_reported(rule(floor_div(x, x), one, is_integer(x)), domain::tensors));
}

TEST_CASE("a rule that is wrong for one element type, at its greatest value, is reported") {
  static dtype only;
  const guard at_the_limit = condition(
      [](graph& g, int id, int) {
        constexpr double greatest[] = {1,      255,   127,        32767,   0x1p31 - 1,
                                       0x1p63, 65504, 0x1.fep127, FLT_MAX, DBL_MAX};
        const i64 value = cast_constant(g[id].value, g.element(id), dtype::float64);
        return g.element(id) == only &&
               std::bit_cast<double>(value) == greatest[static_cast<int>(only)];
      },
      m, m);
  for (int type = 0; type < static_cast<int>(dtype::index); ++type) {
    only = static_cast<dtype>(type);
    CHECK_MESSAGE(is_reported(rule(the(op::maximum, x, m), x, at_the_limit), domain::tensors),
                  type);
  }
}

TEST_CASE("sound relatives of the unsound rules pass") {
  for (const rule& sound :
       {rule(x * zero, zero, is_integer(x)), rule(x - x, zero, is_integer(x)),
        rule(x + y + z, x + (y + z), is_integer(x)), rule(the(op::abs, the(op::pad, x)), pad_last)})
    CHECK(checker::check_rule(sound, domain::tensors, thinning).fault == "");
}

TEST_CASE("a rule that moves data wrongly, changes a type or drops a check is reported") {
  CHECK(is_reported(rule(the(op::exp, the(op::pad, x)), pad_last), domain::tensors));
  CHECK(is_reported(rule(the(op::slice, x), operand_if_same_type), domain::tensors));
  CHECK(is_reported(rule(the(op::permute, x), operand_if_same_type), domain::tensors));
  CHECK(is_reported(rule(the(op::cast, the(op::cast, x)), skip_inner), domain::tensors));
  CHECK(is_reported(rule(the(op::reduce_sum, the(op::abs, x)),
                         [](graph& g, const match& found) {
                           return g.make(op::abs,
                                         reduce(g, op::reduce_sum, found[x], g[found.root].value));
                         }),
                    domain::tensors));
  CHECK(is_reported(rule(the(op::reshape, x), x), domain::tensors, "changes the type"));
  CHECK(is_reported(rule(the(op::check, x), x), domain::tensors, "loses the error"));
}

TEST_CASE("a wrong gradient is reported") {
  CHECK(is_reported(rule(the(op::cos, x), partials(dout * the(op::sin, x))), domain::gradients));
  CHECK(is_reported(rule(x * y, partials(dout * x, dout * y)), domain::gradients));
  CHECK(is_reported(rule(x + y, partials(dout)), domain::gradients));
  CHECK(is_reported(rule(the(op::abs, x), partials(dout)), domain::gradients));
  CHECK(is_reported(rule(the(op::exp, x), partials(out)), domain::gradients));
  CHECK(is_reported(rule(the(op::exp2, x), partials(dout * out * 0.6931)), domain::gradients));
  CHECK(is_reported(rule(the(op::reduce_max, x), undo_sum), domain::gradients));
}

TEST_CASE("a wrong index rule is reported, also if only a negative index shows it") {
  const guard below =
      condition([](graph& g, int i,
                   int end) { return range_of(g, i).high < g.sizes.range(g[end].value).low; },
                x, n);
  CHECK(is_reported(rule(x % n, x, below), domain::indices));
  CHECK(is_reported(rule((x * m + y) % n, y % n), domain::indices));
  CHECK(is_reported(rule(floor_div(x + y, n), floor_div(x, n) + floor_div(y, n)), domain::indices));
  CHECK(is_reported(rule(x * m < y * m, x < y), domain::indices));
  CHECK(is_reported(rule(x & y, x), domain::indices));
}

TEST_CASE("a wrong element, or a read outside a tensor, is reported") {
  CHECK(is_reported(element_rule(at(any(op::pad)), pad_without_select), domain::elements));
  CHECK(is_reported(element_rule(at(any(op::pad)), pad_without_mask), domain::elements,
                    "out of range"));
  CHECK(
      is_reported(element_rule(at(any(op::permute)), permute_backward), domain::elements, ", in"));
  CHECK(
      is_reported(element_rule(where(z, the(op::load, x, y), zero),
                               [](index_graph& g, const match& found) { return g[found.root].b; }),
                  domain::elements));
}

TEST_CASE("a rule that never fires is reported") {
  const guard never = condition([](graph&, int, int) { return false; }, x, x);
  CHECK(checker::check_rule(rule(x * one, x, never), domain::tensors, 100).fault ==
        "it never fires");
  CHECK(is_reported(rule(the(op::exp, x), x), domain::indices, "never fires"));
}
