// Runs imported models on the files of ONNX's cases: `program MODEL FOLDER`.
#pragma once

#include <cstdio>
#include <fstream>
#include <ingot/ingot.hpp>
#include <ingot/io.hpp>
#include <iterator>
#include <string>
#include <vector>

namespace onnx_cases {

inline std::vector<char> bytes_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Its elements, into a file. The signature has said what they are.
template <class Tensor>
void write(const std::string& path, const Tensor& x) {
  const auto* bytes = reinterpret_cast<const char*>(x.data());
  std::ofstream(path, std::ios::binary)
      .write(bytes, static_cast<std::streamsize>(x.size() * sizeof *x.data()));
}

template <class T, auto... Dims>
auto view_of(const std::vector<char>& bytes, ingot::view<const T, Dims...>* /*type*/) {
  return ingot::view<const T, Dims...>(reinterpret_cast<const T*>(bytes.data()));
}

template <class Expected>
void write_result(const std::string& folder, std::size_t index, const auto& result) {
  const ingot::tensor value = result;
  static_assert(std::is_same_v<decltype(value), const Expected>, "not what the signature says");
  write(folder + "/got" + std::to_string(index), value);
}

template <class Model, class Result, class... View>
void call(const Model& model, const std::string& folder, Result (* /*signature*/)(View...)) {
  std::vector<std::vector<char>> inputs;
  while (inputs.size() < sizeof...(View))
    inputs.push_back(bytes_of(folder + "/input" + std::to_string(inputs.size())));
  const auto results = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return model(view_of(inputs[I], static_cast<View*>(nullptr))...);
  }(std::index_sequence_for<View...>{});
  if constexpr (ingot::expression<Result>) {
    write_result<Result>(folder, 0, results);
  } else {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (write_result<std::tuple_element_t<I, Result>>(folder, I, std::get<I>(results)), ...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
  }
}

template <class Model>
void run(const std::string& folder) {
  Model model;
  if constexpr (!std::is_empty_v<Model>) ingot::load(model, folder + "/weights");
  call(model, folder, static_cast<typename Model::signature*>(nullptr));
}

template <class... Model>
int main(char** arguments) try {
  const std::vector<void (*)(const std::string&)> all = {run<Model>...};
  all.at(std::stoul(arguments[1]))(arguments[2]);
  return 0;
} catch (const std::exception& problem) {
  std::puts(problem.what());
  return 1;
}

}  // namespace onnx_cases
