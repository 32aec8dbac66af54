// Programs on OpenCL as a user calls them: state, dims, views, copies, threads and the locale.
#include <clocale>
#include <ingot/device.hpp>
#include <locale>
#include <thread>

#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch">;
using rows = tensor<float, batch, 8>;
using matrix = tensor<float, 8, 12>;

constexpr function project = [](const auto& x, const auto& w) { return relu(matmul(x, w)); };

ref::array projected(const auto& x, const matrix& w) {
  return ref::relu(ref::matmul(read(x), read(w)));
}

double tolerance(storage kind) { return kind == storage::image_half ? 4e-3 : 1e-6; }

}  // namespace

TEST_CASE("a run-time dim takes any size") {
  const auto w = sample<matrix>();
  for (const storage kind : storages) {
    auto net = prepare(opencl{.storage = kind}, project, rows(batch(5)), frozen(w));
    for (const int size : {5, 0, 70, 5}) {
      const auto x = sample<rows>(batch(size));
      CHECK(agrees(net(x), projected(x, w), tolerance(kind)));
      CHECK(net.is_prepared(x));
    }
    CHECK(!net.is_prepared(rows(batch(6))));
    CHECK((net.stats().image_reads > 0) == (kind != storage::buffer));
  }
}

TEST_CASE("a step of training updates its weights") {
  constexpr function step = [](auto& w, const auto& x, auto rate) {
    const auto y = matmul(x, w);
    const auto loss = sum(y * y);
    w -= rate * grad(loss, w);
    return loss;
  };
  const auto x = sample<tensor<float, 4, 8>>();
  for (const storage kind : storages) {
    auto w = sample<matrix>();
    const ref::array before = read(w), y = ref::matmul(read(x), before);
    const tensor loss = prepare(opencl{.storage = kind}, step, w, x, 0.0)(w, x, 0.125);
    CHECK(agrees(loss, ref::sum(y * y), tolerance(kind)));
    CHECK(agrees(w, before - ref::matmul(ref::transpose(read(x)), y) * 0.25, 2 * tolerance(kind)));
  }
}

TEST_CASE("strided views go in and out") {
  const auto source = sample<tensor<float, 8, 3>>();
  const auto w = sample<matrix>();
  const strided_view<const float, 3, 8> x(source.data(), {1, 3});
  tensor<float, 12, 3> target;
  prepare(opencl{}, project, x, w).into(strided_view<float, 3, 12>(target.data(), {1, 3}), x, w);
  CHECK(agrees(target, ref::transpose(projected(x, w))));
}

TEST_CASE("a hand-written kernel runs on the host between two on the device") {
  constexpr function f = [](const auto& x) {
    const auto running_sum = [](auto out, auto in) {
      if (in(0) < 0) throw error("negative");
      for (int i = 0; i < 3; ++i) out(i) = in(i) + (i ? out(i - 1) : 0);
    };
    return custom_kernel<tensor<float, 3>>(running_sum, x * 2) + 1;
  };
  const tensor<float, 3> x{1, 2, 3};
  tensor<float, 3> out;
  auto net = prepare(opencl{}, f, x);
  net.into(out, x);
  CHECK(holds(out, {3, 7, 13}));
  CHECK(fails([&] { net.into(out, -x); }, {"negative"}));
  CHECK(holds(out, {3, 7, 13}));
}

TEST_CASE("an index out of range changes nothing") {
  constexpr function f = [](auto& table, const auto& ids) {
    table += 1;
    return index_select<0>(table, ids);
  };
  tensor<float, 3> table{1, 2, 3};
  tensor<float, 2> out{7, 7};
  const tensor<std::int64_t, 2> ids{0, 3};
  CHECK(fails([&] { prepare(opencl{}, f, table, ids).into(out, table, ids); }, {"3", "range"}));
  CHECK(holds(table, {1, 2, 3}));
  CHECK(holds(out, {7, 7}));
}

TEST_CASE("copies of a program run on threads of their own") {
  const auto w = sample<matrix>();
  const auto net = prepare(opencl{}, project, rows(batch(9)), frozen(w));
  const rows inputs[] = {sample<rows>(batch(9)), sample<rows>(batch(9)), sample<rows>(batch(3))};
  int right[3] = {};
  {
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int t = 0; t < 3; ++t)
      threads.emplace_back([&, t, own = net]() mutable {
        const ref::array expected = projected(inputs[t], w);
        for (int i = 0; i < 50; ++i)
          right[t] += static_cast<bool>(agrees(own(inputs[t]), expected));
      });
  }
  CHECK(right[0] + right[1] + right[2] == 150);
}

TEST_CASE("device picks each backend by its name") {
  const auto x = sample<tensor<float, 3, 8>>();
  const auto w = sample<matrix>();
  for (const std::string name : {"cpu", "eigen", "opencl", "opencl:image", "opencl:image-half"}) {
    CAPTURE(name);
    auto net = prepare(device(name), project, x, w);
    CHECK(agrees(net(x, w), projected(x, w), name.ends_with("half") ? 4e-3 : 0));
    CHECK(mentions(explain(net), (" on " + name.substr(0, 6) + ":").c_str()));
    CHECK(mentions(explain(net), "half image") == name.ends_with("half"));
    CHECK((net.stats().image_reads > 0) == mentions(name, "image"));
  }
  CHECK(agrees(prepare(device("auto"), project, x, w)(x, w), projected(x, w)));
  CHECK(fails([] { device("opencl:images"); }, {"\"opencl:images\"", "opencl:image-half"}));
}

TEST_CASE("the source and the results are the same under a German locale" * doctest::skip()) {
  constexpr function f = [](const auto& x) { return sum(x * 0.5F + 1234.25F) * 1e-3F; };
  const tensor x = ones<float, 12000>();
  const auto source_of = [](const auto& net) {
    const std::string text = explain(net);
    return text.substr(text.find(", source\n"));
  };
  const std::string in_c = source_of(prepare(opencl{}, f, x));

  // With a queue of its own it is built anew.
  const own_queue mine;
  std::locale::global(std::locale("de_DE.UTF-8"));
  REQUIRE(std::to_string(0.5) == "0,500000");
  auto net = prepare(opencl{.queue = mine.queue}, f, x);
  CHECK(source_of(net) == in_c);
  CHECK(holds(net(x), {14817}, 1e-6));
  std::locale::global(std::locale::classic());
}

TEST_CASE("a checked function allows for half images") {
  const tensor x = sample<tensor<float, 1, 6, 5, 5>>() / 7;  // No half holds a seventh.
  const auto w = sample<tensor<float, 6, 6, 3, 3>>();
  constexpr auto body = [](const auto& in, const auto& weight) {
    return conv2d<{.padding = 1}>(in, weight);
  };
  auto net = prepare(device("opencl:image-half"), function{body, checked}, x, w);
  const tensor got = net(x, w);
  const ref::array wanted = convolved(read(x), read(w));
  CHECK(agrees(got, wanted, tolerance(storage::image_half)));
  CHECK(!agrees(got, wanted, 1e-4));
}
