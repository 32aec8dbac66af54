// Names what a picture shows, with ResNet-18 or MobileNetV2.
#include <algorithm>
#include <cstdio>
#include <ingot/io.hpp>
#include <numeric>

#include "models/mobilenet_v2.hpp"
#include "models/resnet18.hpp"
#include "support/hub.hpp"
#include "support/picture.hpp"

using namespace ingot;

constexpr const char* usage = R"(usage: classify PICTURE [MODEL [LOGITS.npy]]
MODEL is a folder or a name on the Hugging Face hub: timm/resnet18.a1_in1k (the default) or
timm/mobilenetv2_100.ra_in1k.
)";

template <class Model>
tensor<float, 1, 1000> run(const hub::fs::path& folder, const picture& image) {
  Model model;
  load(model, folder);
  auto net = freeze(model, image);  // one kernel for each convolution, with its norm and ReLU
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
  if (argc < 2 || argc > 4 || argv[1][0] == '-') return std::fputs(usage, stderr), 2;
  const auto folder = hub::folder_of(argc > 2 ? argv[2] : "timm/resnet18.a1_in1k",
                                     {"config.json", "model.safetensors"});
  const auto config = exists(folder / "config.json") ? hub::read_json(folder / "config.json")
                                                     : nlohmann::json::object();
  const std::string architecture = config.value("architecture", "resnet18");
  if (architecture != "resnet18" && architecture != "mobilenetv2_100")
    throw std::runtime_error("the model is a " + architecture +
                             ", not a resnet18 or a mobilenetv2_100");

  const tensor logits = architecture == "resnet18"
                            ? run<models::resnet18>(folder, read_picture(argv[1], 235))
                            : run<models::mobilenet_v2>(folder, read_picture(argv[1], 256));
  if (argc > 3) save(logits, argv[3]);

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
