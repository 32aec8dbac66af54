// What `save` writes, and that a failed one leaves the old file.
#ifdef __linux__
#include <sys/resource.h>
#endif

#include <csignal>

#include "io/files.hpp"

using namespace ingot;
using namespace support;
namespace fs = std::filesystem;

namespace {

const layer example{{{1, 2, 3}, {4, 5, 6}}, {7, 8}};

struct checkpoint {
  nn::sequential<layer, nn::relu, nn::batch_norm<2>> model;
  optim::sgd<decltype(model)> sgd;
  optim::adamw<decltype(model)> adamw;
  generator rng;
};

}  // namespace

TEST_CASE("the bytes are those that the specifications give") {
  const scratch_folder folder;
  save(std::pair{tensor<std::uint8_t, 1>{65}, example.bias}, folder / "any.ending");
  std::string json = R"({"__metadata__":{"format":"pt"},)" + entry("1", "F32", "2", "0,8") + "," +
                     entry("0", "U8", "1", "8,9") + "}";
  json.resize((json.size() + 7) / 8 * 8, ' ');
  CHECK(folder.read("any.ending") == safetensors(json, two + "A"));

  save(example.bias, folder / "x.NPY");
  std::string dict = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }";
  dict.resize(117, ' ');
  CHECK(folder.read("x.NPY") == npy(dict + "\n", two));
}

TEST_CASE("a strided view and an expression are saved by value") {
  const scratch_folder folder;
  tensor<float, 3, 2> back;
  for (const char* name : {"x.npy", "x.npz", "x.safetensors"}) {
    save(strided_view<const float, 3, 2>(example.weight.data(), {1, 3}), folder / name);
    load(back, folder / name);
    CHECK(holds(back, {1, 4, 2, 5, 3, 6}));
    save(back * 2, folder / name);
    load(back, folder / name);
    CHECK(holds(back, {2, 8, 4, 10, 6, 12}));
  }
}

TEST_CASE("the checkpoints of format 1 load whole") {
  for (const char* path : {"io/saved/format_1.safetensors", "io/saved/format_1.npz"}) {
    checkpoint saved;
    load(saved, path);
    // Every element of the n-th tensor was n. Format 1 has nothing under `per_parameter`.
    double count = 0;
    for_each_tensor(
        [&](std::string_view key, const auto& x) {
          const bool is_newer = key.find(".per_parameter.") != std::string_view::npos;
          CHECK(read(x).values == ref::reals(x.size(), is_newer ? 0 : ++count));
        },
        saved);
    CHECK(count == 38);
  }
}

TEST_CASE("a link stays a link, and the file keeps its permissions" * doctest::skip(!has_links)) {
  const scratch_folder folder;
  fs::permissions(folder.write("real", "old"), fs::perms::owner_all);
  fs::create_symlink("real", folder / "link");
  save(example, folder / "link");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(folder / "real").permissions() == fs::perms::owner_all);
  layer back;
  load(back, folder / "real");
  CHECK(is_loaded(back));
}

TEST_CASE("a save that fails leaves the old file, and no other") {
  const scratch_folder folder;
  const fs::path path = folder.write("x.npy", "old");
  CHECK(fails([&] { save(example, path); }, {"x.npy", "one tensor, not 2"}));
  CHECK(fails([&] { save(tensor<bfloat16, 2>(), path); }, {"NumPy has no bfloat16"}));
  CHECK(fails([&] { save(example, folder / "no/x"); }, {"no/x", "No such file"}));
  CHECK(fails([&] { save(example, folder / ""); }, {"not a regular file"}));
  CHECK(fails([&] { save(example, folder / "x.index.json"); }, {"one file"}));

#ifdef __linux__
  // A limit on the size of files stands in for a full disk, in a write and in the last flush.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN), setrlimit(RLIMIT_FSIZE, &tight);
  const verdict large = fails([&] { save(tensor<float, 100'000>(), path); }, {"too large"});
  const verdict small = fails([&] { save(example.bias, path); }, {"too large"});
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(large);
  CHECK(small);
#endif
  CHECK(folder.read("x.npy") == "old");
  CHECK(folder.files() == 1);
}

TEST_CASE("a path may hold any letters, and a save replaces the file there") {
  const scratch_folder folder;
  const fs::path path = folder / "" / u8"重み, веса 🎸.safetensors";
  save(layer(), path), save(example, path);
  layer back;
  load(back, path);
  CHECK(is_loaded(back));
  CHECK(folder.files() == 1);
  CHECK(fs::directory_iterator(folder / "")->path().filename() == path.filename());
  CHECK(fails([&] { load(back, folder / "" / u8"нет"); }, {"нет", "missing"}));
}

#ifdef _WIN32
TEST_CASE("a file that is open stays as it is, with no other beside it") {
  const scratch_folder folder;
  const fs::path path = folder.write("x", "old");
  {
    const std::ifstream reader(path);
    CHECK(fails([&] { save(example, path); }, {"cannot write it"}));
  }
  CHECK(folder.read("x") == "old");
  CHECK(folder.files() == 1);
}
#endif
