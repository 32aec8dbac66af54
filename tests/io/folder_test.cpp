// Which of a folder's files `load` takes.
#include "io/files.hpp"

using namespace ingot;
using namespace support;

namespace {

/// Each file holds one number, which tells what was loaded.
struct model_folder : scratch_folder {
  void whole(const std::string& name, float mark) const {
    write(name, safetensors({{"x", "F32", "", raw({mark})}}));
  }

  void sharded(const std::string& stem, float mark) const {
    const std::string shard = stem + "-00001-of-00001.safetensors";
    whole(shard, mark);
    write(stem + ".safetensors.index.json", R"({"weight_map": {"x": ")" + shard + "\"}}");
  }

  float loaded() const {
    tensor<float> x;
    load(x, *this / "");
    return x();
  }
};

}  // namespace

TEST_CASE("the order is that of transformers, after which come other names") {
  const model_folder folder;
  folder.write("pytorch_model.bin.index.json", R"({"weight_map": {"x": "1.bin"}})");
  folder.write("1.bin", "\x80\2}q(X");
  CHECK(fails([&] { folder.loaded(); }, {"1.bin", "pickle"}));
  folder.whole("other.safetensors", 1);
  CHECK(folder.loaded() == 1);
  folder.sharded("net.fp16", 2);
  CHECK(folder.loaded() == 2);
  folder.whole("net.fp16.safetensors", 3);
  CHECK(folder.loaded() == 3);
  folder.sharded("model", 4);
  CHECK(folder.loaded() == 4);
  folder.whole("model.safetensors", 5);
  CHECK(folder.loaded() == 5);
  folder.write("config.json", R"({"transformers_weights": "net.fp16.safetensors.index.json"})");
  CHECK(folder.loaded() == 2);
}

TEST_CASE("hidden files and folders are no weights") {
  const model_folder folder;
  folder.write("._net.safetensors", "attributes");
  folder.write("._net.safetensors.index.json", "attributes");
  folder.whole(".backup.safetensors", 1);
  folder.whole("model.safetensors/a", 2), folder.whole("old.safetensors/a", 3);
  CHECK(fails([&] { folder.loaded(); }, {"no model.safetensors"}));
  folder.whole("net.safetensors", 4);
  CHECK(folder.loaded() == 4);
}

TEST_CASE("older weights do not stand in for a link that leads nowhere" *
          doctest::skip(!has_links)) {
  const model_folder folder;
  folder.sharded("model", 1);
  std::filesystem::create_symlink("gone", folder / "model.safetensors");
  CHECK(fails([&] { folder.loaded(); }, {"model.safetensors: ", "missing"}));
}

TEST_CASE("a configuration matters only if it names the weights") {
  const model_folder folder;
  folder.whole("model.safetensors", 1);
  for (const char* text : {"", R"({"limit": Infinity})", R"({"transformers_weights": null})",
                           R"({"inner": {"transformers_weights": "gone"}})"}) {
    folder.write("config.json", text);
    CHECK(folder.loaded() == 1);
  }
  for (const std::string value : {"\"../model.safetensors\"", "\"\"", "3"}) {
    folder.write("config.json", R"({"transformers_weights": )" + value + "}");
    CHECK(fails([&] { folder.loaded(); }, {"config.json", "must name a file in the folder"}));
  }
  folder.write("config.json", R"({"transformers_weights": "gone"})");
  CHECK(fails([&] { folder.loaded(); }, {"gone", "missing"}));
}
