// The files that must load, and the options of `load`.
#include "io/files.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class X = layer>
X loaded(const std::string& file, const load_options& options = {}) {
  X x;
  load(x, bytes_of(file), options);
  return x;
}

constexpr auto n = dim<"n", 4>;

}  // namespace

TEST_CASE("blanks, any order, unknown fields, unaligned data and long metadata") {
  const std::string keys =
      R"("bias": {"data_offsets": [24, 32], "x": [{"dtype": 1}], "shape": [2], "dtype": "F32"},)" +
      entry("w\\u0065ight", "F32", "2, 3", "0, 24");
  const auto between = [&](const std::string& blanks) {
    return blanks + "{" + keys + "}" + blanks;
  };
  for (const char* blanks : {"", " ", " \n\t\r "})
    CHECK(is_loaded(loaded(safetensors(between(blanks), six + two))));
  CHECK(is_loaded(loaded(safetensors("{" + keys + R"(,"__metadata__":null})", six + two))));
  std::string escapes;
  while (escapes.size() < 200'000) escapes += R"(\"[é\\)";
  CHECK(is_loaded(loaded(safetensors({weight, bias}, R"("note":")" + escapes + '"'))));
}

TEST_CASE("a header's length may start with the mark of another format") {
  const std::string json = "{" + entry("x", "F32", "2", "0,8") + "}";
  for (const std::size_t length : {0x7b, 0x13c, 0x280, 0x120808})
    CHECK(holds(
        loaded<tensor<float, 2>>(safetensors(json + std::string(length - json.size(), ' '), two)),
        {7, 8}));
}

TEST_CASE("floats convert in both directions, to the nearest") {
  const stored forms[] = {{"x", "F64", "2", raw<double>({1.5, -0.25})},
                          {"x", "F32", "2", raw<float>({1.5, -0.25})},
                          {"x", "F16", "2", raw<std::uint16_t>({0x3e00, 0xb400})},
                          {"x", "BF16", "2", raw<std::uint16_t>({0x3fc0, 0xbe80})}};
  for (const stored& form : forms) {
    const std::string file = safetensors({form});
    CHECK(holds(loaded<tensor<double, 2>>(file), {1.5, -0.25}));
    CHECK(holds(loaded<tensor<float, 2>>(file), {1.5, -0.25}));
    CHECK(holds(loaded<tensor<half, 2>>(file), {1.5, -0.25}));
    CHECK(holds(loaded<tensor<bfloat16, 2>>(file), {1.5, -0.25}));
  }
  const std::string edges =
      safetensors({{"x", "F64", "3", raw<double>({1 + 0x1p-11 + 0x1p-40, 1e-300, -65519.99})}});
  CHECK(holds(loaded<tensor<half, 3>>(edges), {1 + 0x1p-10, 0, -65504}));
  const auto lone = [](double x) { return safetensors({{"x", "F64", "", raw({x})}}); };
  CHECK(holds(loaded<tensor<float>>(lone(0x1.fffffefffffffp127)), {0x1.fffffep127}));
  CHECK(holds(loaded<tensor<bfloat16>>(lone(0x1.fefffffffffffp127)), {0x1.fep127}));
}

TEST_CASE("an infinity or a NaN that is in the file loads into every float type") {
  const stored forms[] = {
      {"x", "F64", "3", raw<double>({inf, -inf, qnan})},
      {"x", "F32", "3", raw<std::uint32_t>({0x7f800000, 0xff800000, 0x7fc00000})},
      {"x", "F16", "3", raw<std::uint16_t>({0x7c00, 0xfc00, 0x7e00})},
      {"x", "BF16", "3", raw<std::uint16_t>({0x7f80, 0xff80, 0x7fc0})}};
  for (const stored& form : forms) {
    const std::string file = safetensors({form});
    CHECK(holds(loaded<tensor<double, 3>>(file), {inf, -inf, qnan}));
    CHECK(holds(loaded<tensor<float, 3>>(file), {inf, -inf, qnan}));
    CHECK(holds(loaded<tensor<half, 3>>(file), {inf, -inf, qnan}));
    CHECK(holds(loaded<tensor<bfloat16, 3>>(file), {inf, -inf, qnan}));
  }
}

TEST_CASE("integers convert where each value fits") {
  CHECK(
      holds(loaded<tensor<std::int8_t, 2>>(safetensors({{"x", "I64", "2", raw<i64>({-128, 127})}})),
            {-128, 127}));
  CHECK(
      holds(loaded<tensor<i64, 2>>(safetensors({{"x", "I16", "2", raw<std::int16_t>({-3, 300})}})),
            {-3, 300}));
  CHECK(holds(loaded<tensor<int, 1>>(safetensors({{"x", "U8", "1", "\xff"}})), {255}));
  CHECK(
      holds(loaded<tensor<bool, 2>>(safetensors({{"x", "BOOL", "2", raw<char>({0, 9})}})), {0, 1}));
}

TEST_CASE("rank 0, no elements, and a batch norm's counter in each of its forms") {
  const auto [lone, empty] = loaded<std::pair<tensor<float>, tensor<float, 0, 3>>>(
      safetensors({{"0", "F32", "", raw<float>({4})}, {"1", "F32", "0,3", ""}}));
  CHECK(holds(lone, {4}));
  const auto counter = [](const std::string& key, const std::string& shape) {
    return loaded<nn::batch_norm<2>>(safetensors({{"weight", "F32", "2", two},
                                                  bias,
                                                  {"running_mean", "F32", "2", two},
                                                  {"running_var", "F32", "2", two},
                                                  {key, "I64", shape, raw<i64>({9})}}),
                                     {.ignore = {"other"}})
        .num_batches_tracked();
  };
  CHECK(counter("num_batches_tracked", "") == 9);
  CHECK(counter("num_batches_tracked", "1") == 9);
  CHECK(counter("other", "") == 0);
}

TEST_CASE("a prefix picks a part of the file, and renames and ignores apply to what is left") {
  const std::string file = safetensors({{"module.weight_l0", "F32", "2,3", six},
                                        {"module.größe", "F32", "2", two},
                                        {"module.h.10.mask", "F8_E4M3", "1", "x"},
                                        {"other", "F32", "2", two}});
  for (const char* prefix : {"module.", "module"})
    CHECK(is_loaded(loaded(
        file,
        {.prefix = prefix, .ignore = {"h.*.m*k"}, .rename = {{"_l0", ""}, {"größe", "bias"}}})));
  CHECK(holds(loaded<tensor<float, 2>>(file, {.prefix = "other"}), {7, 8}));
}

TEST_CASE("a prefix ends where a name does") {
  const std::string file = safetensors({{"f.1.0", "F32", "2", two}, {"f.10", "F32", "6", six}});
  CHECK(holds(loaded<std::array<tensor<float, 2>, 1>>(file, {.prefix = "f.1"})[0], {7, 8}));
  CHECK(fails([&] { loaded<tensor<float, 6>>(file, {.prefix = "f"}); },
              {"exactly one key", "\"f.10\""}));
}

TEST_CASE("without strict, the keys that do not pair are returned and the rest is loaded") {
  layer l;
  l.bias = 3;
  const auto [missing, unexpected] =
      load(l, bytes_of(safetensors({weight, {"extra", "F32", "2", two}})), {.strict = false});
  CHECK(missing == std::vector<std::string>{"bias"});
  CHECK(unexpected == std::vector<std::string>{"extra"});
  CHECK(holds(l.weight, {1, 2, 3, 4, 5, 6}));
  CHECK(holds(l.bias, {3, 3}));
}

TEST_CASE("tied weights are stored once, and the model may have either name or both") {
  const std::string file = safetensors({{"0", "F32", "2", two}}, R"("1":"0","format":"pt")");
  CHECK(holds(loaded<std::array<tensor<float, 2>, 2>>(file)[1], {7, 8}));
  CHECK(holds(loaded<std::array<tensor<float, 2>, 1>>(file)[0], {7, 8}));
  CHECK(holds(std::get<1>(loaded<std::tuple<nn::identity, tensor<float, 2>>>(file)), {7, 8}));
}

TEST_CASE("shards load from their index, their folder, or links to them") {
  const scratch_folder folder;
  const auto index = folder.write(
      "a b/ü/model.safetensors.index.json",
      "\xef\xbb\xbf"
      R"({"metadata": {"total_size": 32}, "weight_map": {"weight": "1.bin", "bias": "sub/2", "more": "sub/../1.bin"}})");
  folder.write("a b/ü/sub/2", safetensors({bias}));
  const auto link = [](const std::filesystem::path& to, const std::filesystem::path& name) {
    has_links ? create_symlink(to, name) : copy(to, name, std::filesystem::copy_options::recursive);
  };
  link(folder.write("blob", safetensors({weight}, R"("more":"weight")")), folder / "a b/ü/1.bin");
  link(folder / "a b/ü", folder / "link");
  folder.write("single/any.safetensors", safetensors({weight, bias}));
  for (const auto& path : {index, folder / "a b/ü", folder / "link", folder / "single"}) {
    layer l;
    load(l, path);
    CHECK(is_loaded(l));
  }
}

TEST_CASE(".npy headers as old and foreign writers spell them") {
  using matrix = tensor<float, 2, 3>;
  CHECK(holds(
      loaded<matrix>(npy("{'shape': (2L, 3L), 'fortran_order': False, 'descr': '<f4'}   \n", six)),
      {1, 2, 3, 4, 5, 6}));
  CHECK(holds(loaded<matrix>(npy(R"({"descr":"=f4","fortran_order":True,"shape":(2,3,),})", six)),
              {1, 3, 5, 2, 4, 6}));
}

TEST_CASE("a run-time dim takes its size from the file, and views are written through") {
  const std::string file = safetensors({weight});
  const auto sized = loaded<tensor<float, n, 3>>(file);
  CHECK(sized.size(0) == 2);
  CHECK(holds(sized, {1, 2, 3, 4, 5, 6}));
  CHECK(holds(loaded<tensor<float, dim<"a">, dim<"b">>>(file), {1, 2, 3, 4, 5, 6}));

  tensor<float, 8> memory;
  load(strided_view<float, 2, 3>(&memory(2), {4, -1}), bytes_of(file));
  CHECK(holds(memory, {3, 2, 1, 0, 6, 5, 4, 0}));
  load(view<float, n, 3>(memory.data(), n(2)), bytes_of(file));
  CHECK(holds(memory, {1, 2, 3, 4, 5, 6, 4, 0}));
  CHECK(fails([&] { load(view<float, n, 3>(memory.data(), n(1)), bytes_of(file)); },
              {"[1, 3]", "[2, 3]"}));
}

TEST_CASE("an expression keeps the values from before a load") {
  tensor<float, n, 3> x(n(2));
  const auto before = x + 1;
  load(x, bytes_of(safetensors({weight})));
  CHECK(holds(before, {1, 1, 1, 1, 1, 1}));
}

TEST_CASE("a JSON state dict loads from among other keys, or bare, however it is laid out") {
  const std::string dict = R"({"weight": [[1, 2.0, 3e0], [4, 5, 6]], "bias": [7, 8]})",
                    notes = R"("model_data": {"weight_map": [null, NaN, "a"], "bias": true})";
  std::string indented = "\xef\xbb\xbf \r\n";
  for (const char c : dict) indented += c == ' ' ? "\r\n\t  " : std::string(1, c);
  const std::string texts[] = {
      dict, indented + "\r\n", "{" + notes + R"(, "state_dict": )" + dict + "}",
      R"(        {"state_dict": )" + dict + ", " + notes + R"(, "losses": [[1], 2]})"};
  const scratch_folder folder;
  for (const std::string& text : texts) {
    CHECK_MESSAGE(is_loaded(loaded<layer>(text)), text);
    for (const char* name : {"amp.json", "amp.index.json", "amp"}) {
      layer l;
      load(l, folder.write(name, text));
      CHECK_MESSAGE(is_loaded(l), text);
    }
  }
}

TEST_CASE("numbers in JSON keep their values, with Python's words for those that are not finite") {
  struct numbers {
    tensor<double, 6> exact;
    tensor<float, dim<"n">> edges, empty;
    tensor<i64> steps;
    tensor<bool, 2> mask;
  };
  const auto x = loaded<numbers>(R"({"NaN": [null, "Infinity"], "state_dict": {
      "exact": [-3, 0.1, 5e-324, 18446744073709551615, 7, -0.0], "empty": [],
      "edges": [1, Infinity, -Infinity, NaN, 0.10000000149011612],
      "steps": -9007199254740993, "mask": [true, false]}})");
  CHECK(holds(x.exact, {-3, 0.1, 5e-324, 0x1p64, 7, 0}));
  CHECK(std::signbit(x.exact(5)));
  CHECK(holds(x.edges, {1, inf, -inf, std::nan(""), 0.1F}));
  CHECK(x.empty.size() == 0);
  CHECK(x.steps.data()[0] == -9'007'199'254'740'993);
  CHECK(holds(x.mask, {1, 0}));
}
