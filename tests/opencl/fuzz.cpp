// Runs random graphs on OpenCL against the Eigen backend, with each kind of storage.
#include <doctest/doctest.h>

#include <cstring>
#include <ingot/rules/differentiate.hpp>

#include "opencl/device_program.hpp"
#include "opencl/faults.hpp"
#include "support/fuzzing.hpp"

using namespace support;
using ingot::storage;

namespace {

/// Gives each run-time dim an input of its own, since a device learns sizes only from inputs.
void bind_every_dim(graph& g, call& given) {
  const graph old = copy_of(g);
  list<port> ports;
  for (int p = 0; p < old.inputs; ++p) ports.push(old.ports[p]);
  for (int i = 0; i < old.sizes.terms.size; ++i) {
    const size_term& term = old.sizes.terms[i];
    if (term.is != size_term::kind::variable || term.range.low < 0) continue;
    ports.push({make_type(dtype::int8, g.tuples.intern(tuple_of({first_symbol + i}))), 0, false, 0,
                false});
    given.inputs.emplace_back(given.variables[i]);
  }
  g.ports = std::move(ports), g.inputs = g.ports.size, g.outputs = {};
  for (const int output : old.outputs)
    if (const node store = old[output]; store.value >= old.inputs) add_result(g, store.a);
    else g.outputs.push(output);
  compact(g);
}

bool has_doubles(const graph& g) {
  for (int id = 1; id < g.size(); ++id)
    if (g.element(id) == dtype::float64) return true;
  return false;
}

/// One example's run on the device.
struct trial {
  std::string fault, listing;
  census seen;

  trial(const example& e, device_setup setup, bool keeps_doubles) {
    try {
      graph g = copy_of(e.g);
      differentiate(g);
      g = keeps_doubles ? copy_of(g) : in_float(g);
      call given = e.given;
      bind_every_dim(g, given);
      run(g, given, setup);
    } catch (const std::exception& error) {
      fault = error.what();
    }
  }

 private:
  void run(graph& g, const call& given, device_setup setup) {
    const size_values size(g.sizes.terms, given.variables);
    std::vector<any_tensor> inputs;
    for (int p = 0; p < g.inputs; ++p) {
      const tuple shape = size(g.tuples.items[g.ports[p].type / 16]);
      inputs.push_back(
          {{shape.at, shape.at + shape.size}, {given.inputs[p].begin(), given.inputs[p].end()}});
    }
    const leeway allowed =
        setup.storage == storage::image_half ? leeway::halves : leeway::functions;
    const expectation wanted(g, given, allowed);
    const device_program program(g, setup);
    std::optional<std::vector<elements>> got(std::in_place);
    try {
      for (const any_tensor& port : program(inputs))
        got->emplace_back(port.values.begin(), port.values.end());
    } catch (const ingot::error& e) {
      if (is_on_phone() && has_doubles(g) && std::strstr(e.what(), "computes in double"))
        return seen["needs double"] = 1, void();
      if (!std::strstr(e.what(), "out of range")) throw;
      got.reset();
    }
    // Simplifying may drop a check along with the only value that needed it.
    if (wanted.fails_a_check()) return seen["bad index"] = !got, void();

    listing = program.listing();
    seen["image read"] = program.stats().image_reads > 0;
    for (const char* words : {"not an image", "copied through", "barrier(", "in blocks of"})
      seen[words] = listing.find(words) != std::string::npos;
    wanted.require(got, "on the device");
  }
};

/// Returns what the graphs reached. A limit that is low makes legalisation demote some images.
census fuzz(storage kind, int first_seed) {
  const auto [first, count] = seed_range(100);
  census seen{{"graphs", count}};
  std::map<std::string, int> failures;
  for (int seed = first_seed + first; seed < first_seed + first + count; ++seed) {
    const bool images = kind != storage::buffer;
    const bool keeps_doubles = !images && !is_on_phone() && seed % 4 == 0;
    const device_setup setup{kind, images && seed % 3 == 0, images && seed % 7 == 1 ? 12 : 0,
                             seed % 11 == 2 ? 2 : 0};
    const auto example_of_seed = [&] { return example_for(seed, images || seed % 2 == 1); };
    const trial t(example_of_seed(), setup, keeps_doubles);
    for (const auto& [feature, found] : t.seen) seen[feature] += found;
    if (t.fault.empty()) continue;

    std::string text = "seed " + std::to_string(seed - first_seed) + ": " + t.fault;
    if (failures[kind_of(t.fault)]++ == 0) {
      const example least = shrunk(example_of_seed(), [&](const example& e) {
        return kind_of(trial(e, setup, keeps_doubles).fault) == kind_of(t.fault);
      });
      const trial again(least, setup, keeps_doubles);
      text += "\ncut down: " + again.fault + "\n" + example_text(least) + again.listing;
    }
    FAIL_CHECK(text);
  }
  CHECK(seen["needs double"] <= count / 5);
  return seen;
}

void fuzz_images(storage kind, int first_seed) {
  census seen = fuzz(kind, first_seed);
  CHECK(seen["image read"] >= seen["graphs"] / 2);
  CHECK(seen["not an image"] >= seen["graphs"] / 100);
  CHECK(seen["copied through"] >= seen["graphs"] / 100);
}

}  // namespace

TEST_CASE("buffers") {
  census seen = fuzz(storage::buffer, 0);
  CHECK(seen["image read"] == 0);
  CHECK(seen["in blocks of"] >= seen["graphs"] / 10);
  CHECK(seen["barrier("] >= seen["graphs"] / 100);
}

TEST_CASE("float images") { fuzz_images(storage::image, 1'000'000); }

TEST_CASE("half images") { fuzz_images(storage::image_half, 2'000'000); }
