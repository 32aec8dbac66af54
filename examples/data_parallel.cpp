// Data-parallel training over MPI: each rank takes a share of every batch, and all apply the mean
// of their gradients. Run it as `mpirun -n 2 data_parallel weights.npz`.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>
#include <ingot/io.hpp>

using namespace ingot;

constexpr int batch = 64, features = 16, steps = 200;
inline constexpr auto share = dim<"share", batch>;

struct mlp {
  nn::linear<features, 32> fc1;
  nn::linear<32, 1> fc2;
  constexpr auto operator()(const auto& x) const { return fc2(tanh(fc1(x))); }
};

// Stands in for a data set: every rank draws the same batches.
constexpr function next_batch = [](auto& rng) {
  const auto x = randn<float, batch, features>(rng);
  return std::pair{x, sin(mean<1>(x, keepdim) * 4)};
};

// A second model holds the gradients, so that they can leave the function.
constexpr function differentiate = [](const auto& model, auto& gradients, const auto& x,
                                      const auto& y) {
  const auto loss = mse_loss(model(x), y);
  const auto g = grad(loss, model);
  for_each_parameter([&](const auto& p, auto& dp) { dp = g[p]; }, model, gradients);
  return loss;
};

// An optimiser takes a loss, and the sum of p * dp is one whose gradient is dp.
constexpr function apply_mean = [](auto& model, auto& opt, const auto& summed, const auto& ranks) {
  auto surrogate = let(0.f);
  for_each_parameter([&](const auto& p, const auto& dp) { surrogate += sum(p * dp); }, model,
                     summed);
  opt.step(model, surrogate / ranks);
};

void sum_over_ranks(std::span<float> values) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM,
                MPI_COMM_WORLD);
}

mlp train(int rank, int ranks) {
  if (batch % ranks != 0)
    throw std::runtime_error("the number of ranks must divide the batch of 64");
  const int rows = batch / ranks;
  mlp model, gradients;
  nn::init(model, /*seed=*/0);  // the same on every rank
  optim::sgd<mlp> opt{.lr = 0.05f, .momentum = 0.9f};
  generator rng(1);

  for (int step = 0; step <= steps; ++step) {
    const auto [x, y] = next_batch(rng);
    const view<const float, share, features> my_x(&x(rank * rows, 0), share(rows));
    const view<const float, share, 1> my_y(&y(rank * rows, 0), share(rows));
    tensor loss = differentiate(model, gradients, my_x, my_y);
    for_each_parameter([](auto& dp) { sum_over_ranks(as_span(dp)); }, gradients);
    apply_mean(model, opt, gradients, ranks);

    if (step % 50 != 0) continue;
    sum_over_ranks(as_span(loss));
    if (rank == 0)
      std::printf("step %d on %d ranks: loss %.4f\n", step, ranks, loss() / float(ranks));
  }
  return model;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const mlp model = train(rank, ranks);
    if (rank == 0 && argc > 1) save(model, argv[1]);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "data_parallel: %s\n", failure.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
