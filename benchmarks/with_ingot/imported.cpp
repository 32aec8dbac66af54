// Any imported model, loaded and frozen. The build puts its net.hpp on the include path.
#include <ingot/io.hpp>

#include "net.hpp"
#include "support.hpp"

namespace bench {
namespace {

template <class T, auto... Dims>
auto read_input(std::type_identity<view<const T, Dims...>>, const buffers& memory,
                std::size_t index) {
  tensor<T, Dims...> x;
  load(x, memory.path("input" + std::to_string(index) + ".npy"));
  return x;
}

/// The elements of all the results, one after another.
std::vector<float> joined(const auto& results) {
  std::vector<float> all;
  const auto append = [&](const auto&... y) {
    (all.insert(all.end(), y.data(), y.data() + y.size()), ...);
  };
  if constexpr (expression<decltype(results)>) append(results);
  else std::apply(append, results);
  return all;
}

template <class Result, class... View>
job run_with(std::type_identity<Result(View...)>, buffers& memory) {
  net model;
  load(model, memory.path("net.safetensors"));
  const auto set_up = [&](const auto&... x) {
    program<net::signature> compiled = freeze(model, View(x)...);
    const auto results = std::make_shared<Result>(compiled(x...));
    float* const out = memory.output(joined(*results).size());
    job work = repeat([=]() mutable { compiled.into(*results, x...); });
    work.publish = [=] { std::ranges::copy(joined(*results), out); };
    return work;
  };
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return set_up(read_input(std::type_identity<View>{}, memory, I)...);
  }(std::index_sequence_for<View...>{});
}

job run(buffers& memory) { return run_with(std::type_identity<net::signature>{}, memory); }

const entries all({{every_workload, "ingot", run}}, describe_ingot());

}  // namespace
}  // namespace bench
