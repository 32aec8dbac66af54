// Runs the generated checks, and holds their counts against the data and docs/verification.md.
#include <doctest/doctest.h>

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "onnx/cases.hpp"

namespace {

struct plan {
  void (*check)(onnx::case_data&);
  std::string reason;  ///< Why there is no check.
};

std::map<std::string, plan>& plans() {
  static std::map<std::string, plan> by_name;
  return by_name;
}

void add_plan(const char* names, const plan& for_each) {
  std::istringstream words(names);
  for (std::string name; words >> name;) plans()[name] = for_each;
}

std::string from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  REQUIRE_MESSAGE(value != nullptr, "set ", std::string(variable), ", as meson.build does");
  return value;
}

std::string folder_of(const std::string& name) {
  return from_environment("ONNX_DATA") + "/" + name;
}

std::string outcome(void (*check)(onnx::case_data&), const std::string& name) {
  try {
    onnx::case_data data(folder_of(name));
    check(data);
    return data.problems();
  } catch (const std::exception& e) {
    return std::string("threw: ") + e.what();
  }
}

/// The rows of the ONNX section's table, each a text and a count.
std::map<std::string, int> documented_counts() {
  std::ifstream page(from_environment("VERIFICATION_PAGE"));
  std::map<std::string, int> counts;
  bool in_section = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) in_section = line.starts_with("## ONNX");
    const std::size_t bar = line.find(" | ");
    if (in_section && line.starts_with("| ") && std::isdigit(line[2]) != 0)
      counts[line.substr(bar + 3, line.find(" |", bar + 3) - bar - 3)] = std::stoi(line.substr(2));
  }
  return counts;
}

}  // namespace

onnx::run::run(const char* names, void (*check)(case_data&)) { add_plan(names, {check, ""}); }
onnx::skip::skip(const char* names, const char* reason) { add_plan(names, {nullptr, reason}); }

TEST_CASE("at least 350 of ONNX's cases run, and each gives the expected outputs") {
  int ran = 0;
  for (const auto& [name, how] : plans()) {
    if (how.check == nullptr) continue;
    const std::string problems = outcome(how.check, name);
    if (!problems.empty()) FAIL_CHECK(name, ": ", problems);
    ++ran;
  }
  CHECK(ran >= 350);
}

TEST_CASE("every case either runs or has a reason not to") {
  std::size_t folders = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_of(""))) {
    if (entry.path().filename() != "model.onnx") continue;
    const std::string name = entry.path().parent_path().lexically_relative(folder_of(""));
    if (!plans().contains(name)) FAIL_CHECK(name, " has neither a translation nor a reason");
    ++folders;
  }
  CHECK(folders == plans().size());
}

TEST_CASE("the docs give the number that pass, and the number skipped for each reason") {
  std::map<std::string, int> counts, documented = documented_counts();
  for (const auto& [name, how] : plans()) ++counts[how.check ? "**Pass**" : how.reason];
  for (const auto& [text, count] : counts)
    if (documented[text] != count)
      FAIL_CHECK("the table needs the row | ", count, " | ", text, " |");
  CHECK(documented.size() == counts.size());
}

TEST_CASE("the check of one op fails on the data of another") {
  CHECK(outcome(plans().at("node/test_sin").check, "node/test_sin").empty());
  CHECK(outcome(plans().at("node/test_sin").check, "node/test_cos").starts_with("output 0 has"));
  CHECK(outcome(plans().at("node/test_and2d").check, "node/test_or2d")
            .starts_with("output 0 has other"));
  CHECK(outcome(plans().at("node/test_less").check, "node/test_add")
            .starts_with("output 0 has another e"));
  CHECK(outcome(plans().at("node/test_add").check, "node/test_add_bcast")
            .starts_with("threw: input 1"));
  CHECK(outcome(plans().at("node/test_flatten_axis1").check, "node/test_flatten_axis2")
            .starts_with("output 0 has another shape"));
  CHECK(outcome([](onnx::case_data&) {}, "node/test_sin") == "an output is missing");
}

TEST_CASE("a small error, a stray NaN and a lost NaN are each a difference") {
  const auto differ = [](float got, float expected) {
    const auto scalar = [](float value) {
      onnx::array x{onnx::dtype::float32, {}, std::vector<unsigned char>(sizeof value)};
      std::memcpy(x.bytes.data(), &value, sizeof value);
      return x;
    };
    return !onnx::difference(scalar(got), scalar(expected)).empty();
  };
  CHECK(!differ(1.000001F, 1));
  CHECK(!differ(NAN, NAN));
  CHECK(differ(1.0001F, 1));
  CHECK(differ(1e-6F, 0));
  CHECK(differ(NAN, 1));
  CHECK(differ(1, NAN));
  CHECK(differ(1, INFINITY));
}
