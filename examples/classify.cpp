// Names what a picture shows, with ResNet-18 or MobileNetV2.
#include <algorithm>
#include <cstdio>
#include <ingot/device.hpp>
#include <ingot/io.hpp>
#include <numeric>

#include "models/mobilenet_v2.hpp"
#include "models/resnet18.hpp"
#include "support/hub.hpp"
#include "support/picture.hpp"

using namespace ingot;

constexpr const char* usage =
    R"(usage: classify [--device DEVICE] [--explain] PICTURE [MODEL [LOGITS.npy]]
MODEL is a folder or a name on the Hugging Face hub: timm/resnet18.a1_in1k (the default) or
timm/mobilenetv2_100.ra_in1k.
DEVICE is cpu (the default), eigen, opencl, opencl:image, opencl:image-half or auto.
--explain prints the kernels, and where each value is kept.
)";

struct options {
  device where{"cpu"};
  bool explains = false;
  std::vector<const char*> words;  ///< Empty if the command is wrong.

  options(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
      const std::string_view word = argv[i];
      if (word == "--device" && i + 1 < argc) {
        where = device(argv[++i]);
      } else if (word == "--explain") {
        explains = true;
      } else if (word.starts_with('-') || words.size() == 3) {
        words.clear();
        return;
      } else {
        words.push_back(argv[i]);
      }
    }
  }
};

template <class Model>
tensor<float, 1, 1000> run(const options& given, const hub::fs::path& folder, int side) {
  const picture image = read_picture(given.words[0], side);
  Model model;
  load(model, folder);
  auto net = freeze(given.where, model, image);  // a convolution, its norm and ReLU are one kernel
  if (given.explains) std::puts(explain(net).c_str());
  return net(image);
}

/// timm's models do not name their classes, so the names come from another ImageNet model.
nlohmann::json class_names(const nlohmann::json& config) try {
  if (config.contains("id2label")) return config["id2label"];
  return hub::read_json(hub::folder_of("microsoft/resnet-50", {"config.json"}) / "config.json")
      .at("id2label");
} catch (const std::exception& failure) {
  std::fprintf(stderr, "classify: showing the classes by number: %s\n", failure.what());
  return nlohmann::json::object();
}

int main(int argc, char** argv) try {
  const options given(argc, argv);
  if (given.words.empty()) return std::fputs(usage, stderr), 2;
  const auto folder =
      hub::folder_of(given.words.size() > 1 ? given.words[1] : "timm/resnet18.a1_in1k",
                     {"config.json", "model.safetensors"});
  const auto config = exists(folder / "config.json") ? hub::read_json(folder / "config.json")
                                                     : nlohmann::json::object();
  const std::string architecture = config.value("architecture", "resnet18");
  if (architecture != "resnet18" && architecture != "mobilenetv2_100")
    throw std::runtime_error("the model is a " + architecture +
                             ", not a resnet18 or a mobilenetv2_100");

  const tensor logits = architecture == "resnet18" ? run<models::resnet18>(given, folder, 235)
                                                   : run<models::mobilenet_v2>(given, folder, 256);
  if (given.words.size() > 2) save(logits, given.words[2]);

  const tensor chance = softmax(logits);
  std::array<int, 1000> order{};
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + 5, order.end(),
                    [&](int a, int b) { return logits(0, a) > logits(0, b); });
  const auto names = class_names(config);
  for (int rank = 0; rank < 5; ++rank) {
    const std::string number = std::to_string(order[rank]);
    std::printf("%5.1f%%  %s\n", 100 * chance(0, order[rank]),
                names.value(number, "class " + number).c_str());
  }
} catch (const std::exception& failure) {
  std::fprintf(stderr, "classify: %s\n", failure.what());
  return 1;
}
