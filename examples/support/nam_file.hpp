// Reads the .nam files of Neural Amp Modeler that hold its standard WaveNet.
#pragma once

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../models/wavenet.hpp"

namespace nam {

struct capture {
  models::wavenet model;
  double sample_rate = 48000;  // what a file that names none was trained at
};

namespace detail {

using nlohmann::json;

inline json standard_array(int inputs, int channels, int outputs, bool head_bias) {
  return {{"input_size", inputs},  {"condition_size", 1},
          {"channels", channels},  {"head_size", outputs},
          {"kernel_size", 3},      {"dilations", {1, 2, 4, 8, 16, 32, 64, 128, 256, 512}},
          {"activation", "Tanh"},  {"gated", false},
          {"head_bias", head_bias}};
}

[[noreturn]] inline void refuse(const std::string& what, const json& found,
                                const std::string& wanted) {
  constexpr std::size_t longest = 100;
  std::string text = found.is_null() ? "missing" : found.dump(-1, ' ', /*ensure_ascii=*/true);
  if (text.size() > longest) text = text.substr(0, longest) + "...";
  throw std::runtime_error(what + " is " + text + ", but the standard WaveNet needs " + wanted);
}

inline const json& member(const json& object, std::string_view key) {
  static const json absent;
  return object.contains(key) ? object[key] : absent;
}

/// A setting that the standard network lacks must be null, since it could change the sound.
inline void require(const std::string& what, const json& found, const json& wanted) {
  if (wanted.is_object() && found.is_object()) {
    for (const auto& each : wanted.items())
      require(what + "." + each.key(), member(found, each.key()), each.value());
    for (const auto& each : found.items())
      require(what + "." + each.key(), each.value(), member(wanted, each.key()));
  } else if (found != wanted) {
    refuse(what, found, wanted.is_null() ? "none" : wanted.dump());
  }
}

inline void require_standard(const json& file) {
  require("the architecture", member(file, "architecture"), "WaveNet");
  const json &config = member(file, "config"), &arrays = member(config, "layers");
  if (!arrays.is_array()) refuse("config.layers", arrays, "a list");
  require("the number of layer arrays", arrays.size(), 2);
  require("config.layers[0]", arrays[0], standard_array(1, 16, 8, false));
  require("config.layers[1]", arrays[1], standard_array(16, 8, 1, true));
  for (const auto& each : config.items())  // the last weight repeats the scale
    if (each.key() != "layers" && each.key() != "head_scale")
      require("config." + each.key(), each.value(), nullptr);
}

inline void fill(models::wavenet& model, const json& weights) {
  std::vector<std::span<float>> parts;
  std::size_t count = 0;
  ingot::for_each_parameter(
      [&](auto& x) { count += parts.emplace_back(x.data(), x.size()).size(); }, model);
  if (!weights.is_array()) refuse("weights", weights, "a list");
  require("the number of weights", weights.size(), count);
  std::size_t next = 0;
  for (const std::span<float> part : parts) {
    for (float& weight : part) {
      const json& given = weights[next];
      if (!given.is_number() || std::abs(given.get<double>()) > std::numeric_limits<float>::max())
        refuse("weight " + std::to_string(next), given, "a float");
      weight = given.get<float>();
      ++next;
    }
  }
}

inline json parse(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error(std::strerror(errno));
  const auto limit_depth = [](int depth, json::parse_event_t, const json&) {
    constexpr int deepest = 64;  // printing and comparing recurse
    if (depth > deepest) throw std::runtime_error("not a .nam file: its JSON is nested too deeply");
    return true;
  };
  try {
    return json::parse(stream, limit_depth);
  } catch (const json::exception& failure) {
    throw std::runtime_error(std::string("not a .nam file, or damaged: ") + failure.what());
  }
}

}  // namespace detail

/// Every failure throws, with the path in the message.
inline capture read(const std::string& path) try {
  const detail::json file = detail::parse(path);
  detail::require_standard(file);
  capture result;
  detail::fill(result.model, detail::member(file, "weights"));
  if (const auto& rate = detail::member(file, "sample_rate"); rate.is_number() && rate > 0)
    result.sample_rate = rate.get<double>();
  return result;
} catch (const std::exception& failure) {
  throw std::runtime_error(path + ": " + failure.what());
}

}  // namespace nam
