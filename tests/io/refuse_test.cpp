// The files that must not load: each error names its cause, and the model stays as it was.
#include "io/files.hpp"

using namespace ingot;
using namespace support;

namespace {

using words = std::initializer_list<const char*>;

verdict refused_at(const auto& from, words wanted, const load_options& options = {}) {
  layer l;
  l.weight = 9, l.bias = 9;
  const verdict said = fails([&] { load(l, from, options); }, wanted);
  CHECK(holds(l.weight, {9, 9, 9, 9, 9, 9}));
  CHECK(holds(l.bias, {9, 9}));
  return said;
}

verdict refused(const std::string& file, words wanted, const load_options& options = {}) {
  const scratch_folder folder;
  const verdict from_memory = refused_at(bytes_of(file), wanted, options);
  CHECK(refused_at(folder.write("model.safetensors", file), {"model.safetensors: "}, options));
  return from_memory;
}

std::string with_bias(const std::string& json, const std::string& data = two) {
  return safetensors("{" + entry("weight", "F32", "2,3", "0,24") + "," + json + "}", six + data);
}

std::string npy_of(const std::string& type, const std::string& shape) {
  return npy("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", six);
}

}  // namespace

TEST_CASE("paths that hold no weights") {
  const scratch_folder folder;
  CHECK(refused_at(folder / "none", {"none", "missing"}));
  CHECK(refused_at(folder / "", {"folder", "no model.safetensors"}));
  folder.write("pytorch_model.bin", "\x80\2}q(X");
  CHECK(refused_at(folder / "", {"pickle"}));
  folder.write("a.safetensors", ""), folder.write("b.safetensors", "");
  CHECK(refused_at(folder / "", {"several", "a.safetensors", "b.safetensors"}));
}

TEST_CASE("other things under the name") {
  CHECK(refused("", {"empty"}));
  CHECK(refused("version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
                {"Git LFS", "git lfs pull"}));
  CHECK(refused("\n<!DOCTYPE html><html>", {"HTML"}));
  CHECK(refused("GGUF" + raw<int>({3, 1, 0}), {"GGUF", "convert"}));
  CHECK(refused("\x80\2\x8a\x0al\xfc\x9c\x46\xf9", {"PyTorch", "save_file"}));
  CHECK(refused("\x08\x08\x12\7pytorch", {"ONNX", "convert"}));
  CHECK(refused("Entry not found", {"not a safetensors"}));
}

TEST_CASE("a file that is cut short anywhere") {
  const std::string whole = safetensors({weight, bias});
  for (std::size_t length = 1; length < whole.size(); ++length)
    CHECK_MESSAGE(refused(whole.substr(0, length), {"cut short"}), length);
  const std::string array = npy_of("'<f4'", "(2, 3)");
  for (std::size_t length = 1; length < array.size(); ++length)
    CHECK_MESSAGE(refused(array.substr(0, length), {"cut short"}), length);
}

TEST_CASE("every key that does not fit is in the one message") {
  CHECK(
      refused(safetensors({{"weight", "F32", "3,2", six}, {"head.bias", "F32", "2", two}}),
              {"3 problems",
               "weight: the model has float32[2, 3], the file has float32[3, 2] (it is transposed)",
               "bias: missing", "head.bias: unexpected", ".strict = false"}));
  CHECK(refused(safetensors({weight, {"bias", "F32", "1,2", two}}), {"1 problem\n", "[1, 2]"},
                {.strict = false}));
  CHECK(refused(
      safetensors({{"_orig_mod.weight", "F32", "2,3", six}, {"_orig_mod.bias", "F32", "2", two}}),
      {".prefix = \"_orig_mod.\""}));
  CHECK(refused(safetensors({weight, bias, {"b", "F32", "2", two}}), {"duplicate", "b and bias"},
                {.rename = {{"bias", "b"}, {"b", "bias"}}}));
  CHECK(refused(npy_of("'<f4'", "(2, 3)"), {"one array"}));
}

TEST_CASE("types that do not convert, and sizes over a bound") {
  CHECK(refused(safetensors({weight, {"bias", "I32", "2", two}}),
                {"integer data for a float tensor"}));
  CHECK(
      refused(safetensors({weight, {"bias", "F8_E5M2", "2", "xy"}}), {"bias", "dtype", "F8_E5M2"}));
  std::pair<tensor<float, dim<"n", 2>>, tensor<std::uint8_t, 2>> x;
  const auto refuses = [&](const std::string& file, words wanted) {
    return fails([&] { load(x, bytes_of(file)); }, wanted);
  };
  const stored first{"0", "F32", "2", two};
  CHECK(
      refuses(safetensors({first, {"1", "F32", "2", two}}), {"float data for an integer tensor"}));
  CHECK(refuses(safetensors({first, {"1", "I32", "2", raw<int>({1, -1})}}),
                {"-1 does not fit uint8"}));
  CHECK(refuses(safetensors({{"0", "F32", "6", six}, {"1", "U8", "2", "ab"}}),
                {"n up to a bound of 2", "[6]"}));
  CHECK(x.first.size() == 0);
  CHECK(holds(x.second, {0, 0}));
}

TEST_CASE("a finite value that would become infinity") {
  std::tuple<tensor<float, 2>, tensor<half, 2>, tensor<bfloat16, 2>> x;
  const auto refuses = [&](const std::string& file, words wanted) {
    return fails([&] { load(x, bytes_of(file), {.strict = false}); }, wanted);
  };
  // Each is the least that rounds to infinity in its type.
  CHECK(refuses(safetensors({{"0", "F64", "2", raw<double>({1, 0x1.ffffffp127})},
                             {"1", "F32", "2", raw<float>({1, -65520})},
                             {"2", "F32", "2", raw<float>({1, 0x1.ffp127})}}),
                {"3 problems", "0: the value 3.40282357e+38 does not fit float32",
                 "1: the value -65520 does not fit float16",
                 "2: the value 3.39617753e+38 does not fit bfloat16"}));
  CHECK(refuses(
      safetensors({{"0", "F32", "2", two}, {"1", "BF16", "2", raw<std::uint16_t>({0, 0x4780})}}),
      {"1 problem\n", "1: the value 65536 does not fit float16"}));
  CHECK(holds(std::get<0>(x), {0, 0}));
  CHECK(holds(std::get<1>(x), {0, 0}));
  CHECK(holds(std::get<2>(x), {0, 0}));

  struct one_weight {
    tensor<half> gain;
  } model;
  const std::string big_endian =
      npy("{'descr': '>f4', 'fortran_order': False, 'shape': ()}", raw<char>({0x48, 0, 0, 0}));
  CHECK(fails([&] { load(model, bytes_of(big_endian)); }, {"gain: the value 131072"}));
}

TEST_CASE("a broken index is reported as one") {
  const scratch_folder folder;
  folder.write("1", safetensors({weight, bias}));
  const auto refuses = [&](const std::string& text, words wanted) {
    folder.write("model.safetensors.index.json", text);
    return refused_at(folder / "", wanted);
  };
  const std::string whole = R"({"meta":{}, "weight_map": {"weight": "1", "bias": "1"}})";
  for (std::size_t length = 1; length < whole.size(); ++length)
    CHECK_MESSAGE(refuses(whole.substr(0, length), {"index.json: the index is not valid JSON"}),
                  length);
  for (const std::string& text :
       {std::string("  \n"), std::string("Entry not found"), "// note\n" + whole, whole + whole,
        std::string("{'weight_map': {}}"), std::string(8, '\0'), std::string(4096, '\0'),
        whole + '\0'})
    CHECK_MESSAGE(refuses(text, {"the index is not valid JSON"}), text);
  std::string utf16 = "\xff\xfe";
  for (const char c : whole) utf16 += {c, '\0'};
  CHECK(refuses(utf16, {"the index", "UTF-8"}));
  for (const std::string& text : {"[" + whole + "]", std::string("null")})
    CHECK(refuses(text, {"the index", "not an object"}));
  CHECK(refused_at(folder.write("nameless", "[" + whole + "]"), {"the file", "not an object"}));
  CHECK(refuses(R"({"weight_map": {}})", {"weight_map", "empty"}));
  CHECK(refuses(R"({"weight_map": ["1"]})", {"weight_map must map keys to file names"}));
  for (const std::string value : {"1", "null", "\"\"", "[\"1\"]", "{}"})
    CHECK(refuses(R"({"weight_map": {"bias": )" + value + "}}", {"bias: ", "a file name"}));
  CHECK(refuses("version https://git-lfs.github.com/spec/v1\n", {"git lfs pull"}));
  CHECK(refuses("<!DOCTYPE html>", {"HTML"}));
}

TEST_CASE("a JSON state dict whose tensor is no block of numbers") {
  const auto refuses = [](const std::string& value, words wanted) {
    return refused(R"({"state_dict": {"bias": [7, 8], "weight": )" + value + "}}", wanted);
  };
  CHECK(refuses("[[1, 2, 3], [4, 5]]", {"weight[1]: ", "ragged", "length of 2", "of 3"}));
  CHECK(refuses("[[], [4, 5, 6]]", {"weight[1]: ", "ragged", "length of 3", "of 0"}));
  CHECK(refuses("[[1, 2, 3], 4]", {"weight[1]: ", "a number among arrays"}));
  CHECK(refuses("[[], 4]", {"weight[1]: ", "a number among arrays"}));
  CHECK(refuses("[[], [[]]]", {"weight[1]: ", "ragged"}));
  CHECK(refuses("[[1, 2, 3], [4, [5], 6]]", {"weight[1][1]: ", "an array among numbers"}));
  CHECK(refuses(R"([[1, 2, 3], [4, 5, "NaN"]])", {"weight[1][2]: ", "\"NaN\", not a number"}));
  CHECK(refuses("[[NaN, null, NaN]]", {"weight[0][1]: ", "null, not a number"}));
  CHECK(refuses("[[1, 2, 3], [true, 5, 6]]", {"weight[1][0]: ", "true or false"}));
  CHECK(refuses(R"({"data": [1]})", {"weight: ", "an object"}));
  CHECK(refuses("[[true, true, true], [true, true, true]]", {"the file has bool[2, 3]"}));
  CHECK(refuses("[[1, 2], [3, 4], [5, 6]]", {"it is transposed"}));
  CHECK(refuses("[[1, 2, 3], [4, 5, 1e39]]", {"1e+39 does not fit float32"}));
  for (const char* number : {"1e999", "nan", "-NaN", "Infinityl", "1,", "0x1"})
    CHECK_MESSAGE(refuses(std::string("[") + number + "]", {"not valid JSON", "key \"weight\""}),
                  number);
  CHECK(refuses(R"([1], "bias": [7, 8])", {"duplicate key \"bias\""}));
  CHECK(refused(R"({"state_dict": [1]})", {"state_dict must map keys"}));
  CHECK(refused(R"({"architectures": ["GPT2"]})", {"architectures[0]: ", "no state_dict"}));
  tensor<int, 2> counts;
  CHECK(fails([&] { load(counts, bytes_of(R"({"x": [1, 2.0]})")); }, {"float data"}));
  CHECK(fails([&] { load(counts, bytes_of(R"({"x": [1, 2147483648]})")); }, {"does not fit"}));
}

TEST_CASE("a JSON state dict that is cut short, too deep or too large") {
  const std::string whole = R"({"weight": [[1, 2, 3], [4, 5, -Infinity]], "bias": [7, 8.5]})";
  for (std::size_t length = 1; length < whole.size(); ++length)
    CHECK_MESSAGE(refused(whole.substr(0, length), {"not valid JSON"}), length);
  CHECK(refused(R"({"weight": )" + std::string(100'000, '['), {"nested more than 16"}));
  std::string many = R"({"weight": [0)";
  for (int i = 0; i < 1 << 19; ++i) many += ",0";
  CHECK(refused(many + "]}", {"over the limit of 524288"}));
  const scratch_folder folder;
  const std::filesystem::path large = folder.write("large.json", whole);
  resize_file(large, 100'000'001);
  CHECK(refused_at(large, {"over the limit of 100000000 bytes"}));
  CHECK(refused(safetensors(R"({"__metadata__": NaN})", ""), {"not valid JSON"}));
}

TEST_CASE("safetensors headers that contradict themselves") {
  CHECK(refused(with_bias(entry("weight", "F32", "2", "24,32")), {"duplicate", "weight"}));
  CHECK(refused(with_bias(entry("bias", "F32", "2", "28,36"), two + "hole"), {"bias", "hole"}));
  CHECK(refused(with_bias(entry("bias", "F32", "2", "24,32"), two + "hole"), {"hole", "4 bytes"}));
  CHECK(refused(with_bias(entry("bias", "F32", "2", "20,28"), "four"), {"bias", "overlaps"}));
  CHECK(refused(with_bias(entry("bias", "F32", "3", "24,32")), {"bias", "disagrees", "takes 12"}));
  CHECK(refused(with_bias(entry("bias", "F32", "-2", "24,32")), {"negative"}));
  CHECK(refused(with_bias(entry("bias", "F32", "2", "32,24")), {"negative"}));
  CHECK(refused(with_bias(entry("bias", "F32", "2.5", "24,32")), {"not an integer"}));
  CHECK(refused(with_bias(entry("bias", "F32", "4611686018427387906", "24,32")), {"overflows"}));
  CHECK(refused(with_bias(entry("bias", "F32", "2", "24,18446744073709551615")), {"overflows"}));
  CHECK(
      refused(with_bias(entry("bias", "U8", "0,1152921504606846976", "24,24"), ""), {"overflows"}));
  CHECK(refused(with_bias(entry("bias", "F32", "1e30", "24,32")), {"overflows"}));
  CHECK(refused(with_bias(entry("bias", "F32", "2", "0,24,32")), {"two data_offsets"}));
  CHECK(refused(with_bias(R"("bias":[])"), {"bias", "not a JSON object"}));
  CHECK(refused(safetensors({weight, bias}, R"("a":1)"), {"__metadata__"}));
}

TEST_CASE("headers that are no JSON, too long or too deep") {
  CHECK(refused(safetensors("{\"a\xff\":{}}", ""), {"not valid JSON", "UTF-8"}));
  CHECK(refused(safetensors("{} x", ""), {"not valid JSON"}));
  CHECK(refused(safetensors("{}" + raw<char>({0}), ""), {"not valid JSON"}));
  CHECK(refused(safetensors("[]", ""), {"not an object"}));
  CHECK(refused(raw<std::uint64_t>({100'000'001}) + "{}", {"over the limit"}));
  CHECK(refused(raw<i64>({-1}) + "{}", {"over the limit"}));
  const auto nested = [](int depth) {
    return with_bias(R"("bias":{"dtype":"F32","shape":[2],"data_offsets":[24,32],"x":)" +
                     std::string(depth - 2, '[') + std::string(depth - 2, ']') + "}");
  };
  CHECK(refused(nested(17), {"nested more than 16"}));
  layer l;
  load(l, bytes_of(nested(16)));
  CHECK(is_loaded(l));
}

TEST_CASE(".npy headers") {
  tensor<float, 2, 3> x;
  const auto refuses = [&](const std::string& file, words wanted) {
    return fails([&] { load(x, bytes_of(file)); }, wanted);
  };
  CHECK(refuses(npy_of("'|O'", "(2, 3)"), {"object array"}));
  CHECK(refuses(npy_of("'<c8'", "(3,)"), {"dtype", "<c8"}));
  CHECK(refuses(npy_of("[('a]', '<f4')]", "(2, 3)"), {"structured"}));
  CHECK(refuses(npy_of("'<f4'", "(2, -3)"), {"negative"}));
  CHECK(refuses(npy_of("'<f4'", "(99999999999999999999,)"), {"overflows"}));
  CHECK(refuses(npy_of("'<f4'", "(2, 2)"), {"disagrees"}));
  CHECK(refuses(npy_of("'<f4'", "(2 3)"), {"malformed"}));
  CHECK(refuses(npy_of("'<f4', 'descr': '<f4'", "(2, 3)"), {"duplicate"}));
  CHECK(refuses(npy("{'descr': '<f4', 'shape': (2, 3)}", six), {"lacks"}));
  CHECK(refuses("\x93NUMPY\4....", {"version 4"}));
  CHECK(refuses("\x93NUMPY\2." + raw<int>({-1}), {"over the limit"}));
}

TEST_CASE("shards that are missing, elsewhere, or not what the index says") {
  const scratch_folder folder;
  const std::string outside = folder.write("bias", safetensors({bias})).generic_string();
  folder.write("in/1", safetensors({weight})), folder.write("in/both", safetensors({weight, bias}));
  const auto index = [&](const std::string& shard) {
    return folder.write("in/index", R"({"weight_map": {"weight": "1", "bias": ")" + shard + "\"}}");
  };
  CHECK(refused_at(index("2"), {"shard \"2\"", "missing"}));
  for (const std::string& name : {outside, std::string("../bias"), std::string("sub/../../bias")})
    CHECK(refused_at(index(name), {"outside the index's folder"}));
  CHECK(refused_at(index("1"), {"bias", "missing from its shard"}));
  CHECK(refused_at(index("both"), {"duplicate", "weight"}));
  CHECK(refused_at(index("index"), {"must be a safetensors file"}));
  CHECK(refused_at(folder.write("config.json", R"({"layers": 2})"), {"no weight_map"}));
  CHECK(refused_at(bytes_of(R"({"weight_map": {}})"), {"only from a path"}));
}
