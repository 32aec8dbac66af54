// Weight files built byte by byte from the formats' specifications, and a model to load them into.
#pragma once

#include <ingot/io.hpp>

#include "support/compare.hpp"
#include "support/folder.hpp"
#include "support/system.hpp"

namespace support {

template <class T>
std::string raw(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

inline std::string entry(const std::string& key, const std::string& type, const std::string& shape,
                         const std::string& offsets) {
  return '"' + key + R"(":{"dtype":")" + type + R"(","shape":[)" + shape + R"(],"data_offsets":[)" +
         offsets + "]}";
}

inline std::string safetensors(const std::string& json, const std::string& data) {
  return raw<std::uint64_t>({json.size()}) + json + data;
}

struct stored {
  std::string key, type, shape, data;
};

inline std::string safetensors(std::initializer_list<stored> tensors,
                               const std::string& metadata = "") {
  std::string json = R"({"__metadata__":{)" + metadata + "}", data;
  for (const stored& t : tensors) {
    json += "," +
            entry(t.key, t.type, t.shape,
                  std::to_string(data.size()) + "," + std::to_string(data.size() + t.data.size()));
    data += t.data;
  }
  return safetensors(json + "}", data);
}

inline std::string npy(const std::string& dict, const std::string& data) {
  return "\x93NUMPY\1" + raw<char>({0}) + raw({static_cast<std::uint16_t>(dict.size())}) + dict +
         data;
}

inline std::span<const std::byte> bytes_of(const std::string& file) {
  return std::as_bytes(std::span(file));
}

using layer = ingot::nn::linear<3, 2>;
inline const std::string six = raw<float>({1, 2, 3, 4, 5, 6}), two = raw<float>({7, 8});
inline const stored weight{"weight", "F32", "2,3", six}, bias{"bias", "F32", "2", two};

inline verdict is_loaded(const layer& l) {
  const verdict first = holds(l.weight, {1, 2, 3, 4, 5, 6});
  return first ? holds(l.bias, {7, 8}) : first;
}

}  // namespace support
