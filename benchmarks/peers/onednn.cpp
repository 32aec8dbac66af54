// Matrix products with oneDNN.
#include <dnnl.hpp>

#include "../harness/contender.hpp"

namespace bench {
namespace {

template <int M, int K = M, int N = M>
job sgemm(buffers& memory) {
  const float *a = memory.input("a", M * K), *b = memory.input("b", K * N);
  float* c = memory.output(M * N);
  return repeat([=] { dnnl::sgemm('N', 'N', M, N, K, 1, a, K, b, N, 0, c, N); });
}

/// With `Packs`, each call first copies the right operand to the layout that oneDNN prefers.
template <bool Packs, int M, int K = M, int N = M>
job primitive(buffers& memory) {
  using tag = dnnl::memory::format_tag;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto layout = [](int rows, int columns, tag order) {
    return dnnl::memory::desc({rows, columns}, dnnl::memory::data_type::f32, order);
  };
  const auto wrap = [&](const float* data, int rows, int columns) {
    return dnnl::memory(layout(rows, columns, tag::ab), engine, const_cast<float*>(data));
  };
  dnnl::memory a = wrap(memory.input("a", M * K), M, K), b = wrap(memory.input("b", K * N), K, N);
  const dnnl::memory c = wrap(memory.output(M * N), M, N);

  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const dnnl::matmul::primitive_desc plan(
      engine, a.get_desc(), layout(K, N, Packs ? tag::any : tag::ab), c.get_desc(), attributes);
  dnnl::memory right = Packs ? dnnl::memory(plan.weights_desc(), engine) : b;
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, a},
      {DNNL_ARG_WEIGHTS, right},
      {DNNL_ARG_DST, c},
      {DNNL_ARG_SCRATCHPAD, dnnl::memory(plan.scratchpad_desc(), engine)}};
  return repeat([=, pack = dnnl::reorder(b, right), multiply = dnnl::matmul(plan),
                 stream = dnnl::stream(engine)]() mutable {
    if constexpr (Packs) pack.execute(stream, b, right);
    multiply.execute(stream, arguments);
    stream.wait();
  });
}

template <int... Sizes>
entries enter(const char* workload) {
  return {{{workload, "oneDNN, sgemm", sgemm<Sizes...>},
           {workload, "oneDNN, matmul", primitive<false, Sizes...>},
           {workload, "oneDNN, reorder and matmul", primitive<true, Sizes...>}},
          "oneDNN: " + std::to_string(dnnl::version()->major) + "." +
              std::to_string(dnnl::version()->minor)};
}

const entries all[] = {enter<64>("matmul 64"), enter<256>("matmul 256"), enter<1024>("matmul 1024"),
                       enter<200, 500, 330>("matmul 200x500x330")};

}  // namespace
}  // namespace bench
