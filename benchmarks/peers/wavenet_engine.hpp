// Neural Amp Modeler's standard WaveNet in Eigen: one product for each tap, over a ring of history.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

// g++ fuses multiplies with adds unasked, and its `flatten` reaches through all levels of calls.
#ifdef __clang__
#pragma clang fp contract(fast)
#pragma clang attribute push(__attribute__((flatten)), apply_to = function)
#endif

#include <Eigen/Core>

namespace bench::wavenet {

/// Longer blocks are run in pieces, which stay in L1.
inline constexpr int piece = 64;

template <int Value>
using constant = std::integral_constant<int, Value>;

/// Eigen's general product on a piece, or on tiles that fit the registers its lazy product, or a
/// sum of outer products.
enum class product { general, lazy, outer };

/// `Order` is that of the signals: in `ColMajor` the lanes are channels, and in `RowMajor` samples.
template <product Product, int Order>
struct engine {
  static constexpr int lanes = Eigen::internal::packet_traits<float>::size;

  template <int Rows, int Columns, int Most = Columns>
  using signal =
      Eigen::Matrix<float, Rows, Columns, Most == 1 ? Eigen::ColMajor : Order, Rows, Most>;
  template <int Rows, int Columns>
  using weights = Eigen::Matrix<float, Rows, Columns>;

  /// The samples in a tile, so that it has about eight sums.
  static constexpr int tile(int channels) {
    if (Product == product::general) return piece;
    return Order == Eigen::RowMajor ? lanes : 8 / std::max(channels / lanes, 1);
  }

  /// Calls `step(first, count, width)` until `samples` are covered. The width is a constant.
  template <int Channels>
  static void in_tiles(int samples, auto step) {
    constexpr int width = tile(Channels);
    int t = 0;
    if constexpr (Product == product::general) {
      if (samples > 1) return step(0, samples, constant<Eigen::Dynamic>());
    } else {
      for (; t + width <= samples; t += width) step(t, width, constant<width>());
    }
    for (; t < samples; ++t) step(t, 1, constant<1>());
  }

  template <int Rows, int Width>
  using sums = signal<Rows, Width, Width == Eigen::Dynamic ? piece : Width>;

  template <class X>
  static EIGEN_ALWAYS_INLINE void add_product(auto& sum, const auto& w, const X& x) {
    if constexpr (X::ColsAtCompileTime == Eigen::Dynamic && X::RowsAtCompileTime > 1) {
      sum.noalias() += w * x;
    } else if constexpr (Product != product::outer || X::ColsAtCompileTime == 1) {
      sum.noalias() += w.lazyProduct(x);
    } else {
#pragma GCC unroll 2
      for (int k = 0; k < X::RowsAtCompileTime; ++k) {
        if constexpr (std::decay_t<decltype(sum)>::IsRowMajor) {
#pragma GCC unroll 16
          for (int i = 0; i < sum.rows(); ++i) sum.row(i) += w(i, k) * x.row(k);
        } else {
#pragma GCC unroll 16
          for (int j = 0; j < sum.cols(); ++j) sum.col(j) += w.col(k) * x(k, j);
        }
      }
    }
  }

  /// Takes the next weights, which are in PyTorch's layout.
  template <int Rows, int Columns>
  static void take(weights<Rows, Columns>& w, const float*& next) {
    for (int i = 0; i < Rows; ++i)
      for (int j = 0; j < Columns; ++j) w(i, j) = *next++;
  }

  /// The input of a layer. Its first columns are repeated after its last, so no tile wraps round.
  template <int Channels, int Reach>
  struct ring {
    static constexpr int size = (Reach + piece - 1) / piece * piece + piece, extra = tile(Channels);
    signal<Channels, size + extra> values = decltype(values)::Zero();
    int now = 0;

    template <int Width>
    auto at(int t, int count) {
      return values.template middleCols<Width>(now + t < 0 ? now + t + size : now + t, count);
    }
    void mirror(int samples) {
      for (int t = now; t < std::min(now + samples, extra); ++t)
        values.col(size + t) = values.col(t);
    }
    void advance(int samples) { now = now + samples == size ? 0 : now + samples; }
  };

  using samples_in = Eigen::Map<const Eigen::RowVectorXf>;

  /// The layer of this dilation, and all after it in its array.
  template <int Channels, int Dilation = 1>
  struct layers {
    static constexpr bool is_last = Dilation == 512;
    struct end {
      ring<Channels, 0> x;
    };

    std::array<weights<Channels, Channels>, 3> taps;
    weights<Channels, 1> bias, mixin, mix_bias;
    weights<Channels, Channels> mix;
    ring<Channels, 2 * Dilation> x;
    std::conditional_t<is_last, end, layers<Channels, 2 * Dilation>> rest;

    void load(const float*& next) {
      for (int i = 0; i < Channels; ++i)
        for (int j = 0; j < Channels; ++j)
          for (auto& tap : taps) tap(i, j) = *next++;
      take(bias, next), take(mixin, next), take(mix, next), take(mix_bias, next);
      if constexpr (!is_last) rest.load(next);
    }

    auto& output() {
      if constexpr (is_last) return rest.x;
      else return rest.output();
    }

    /// Without `Feeds`, only the head is wanted of the last layer.
    template <bool Feeds>
    [[gnu::flatten, gnu::noinline]] void run(auto samples, const float* from,
                                             signal<Channels, piece>& head) {
      const samples_in in(from, samples);
      signal<Channels, piece> z;
      x.mirror(samples);
      in_tiles<Channels>(samples, [&](int t, int count, auto width) {
        sums<Channels, width> sum(Channels, count);
        sum.colwise() = bias;
        add_product(sum, mixin, in.segment<width>(t, count));
        for (int k = 0; k < 3; ++k)
          add_product(sum, taps[k], x.template at<width>(t - (2 - k) * Dilation, count));
        z.template middleCols<width>(t, count) = sum;
      });
      in_tiles<Channels>(samples, [&](int t, int count, auto width) {
        auto part = z.template middleCols<width>(t, count);
        part = part.array().tanh();
        head.template middleCols<width>(t, count) += part;
      });
      if constexpr (Feeds || !is_last) {
        in_tiles<Channels>(samples, [&](int t, int count, auto width) {
          sums<Channels, width> sum = x.template at<width>(t, count).colwise() + mix_bias;
          add_product(sum, mix, z.template middleCols<width>(t, count));
          rest.x.template at<width>(t, count) = sum;
        });
      }
      x.advance(samples);
      if constexpr (!is_last) rest.template run<Feeds>(samples, from, head);
    }
  };

  weights<16, 1> rechannel_first;
  layers<16> first;
  weights<8, 16> to_head_first, rechannel_second;
  layers<8> second;
  weights<1, 8> to_head_second;
  float head_bias, head_scale;

  /// From the list of a .nam file.
  explicit engine(const float* next) {
    take(rechannel_first, next), first.load(next), take(to_head_first, next);
    take(rechannel_second, next), second.load(next), take(to_head_second, next);
    head_bias = next[0], head_scale = next[1];
  }

  [[gnu::noinline]] void operator()(const float* in, float* out, int samples) {
    for (int done = 0; done < samples;) {
      const int count = std::min(samples - done, piece - first.x.now % piece);
      if (count == 1) run_piece(constant<1>(), in + done, out + done);
      else run_piece(count, in + done, out + done);
      done += count;
    }
  }

  /// `samples` is an int, or a constant.
  [[gnu::flatten]] void run_piece(auto samples, const float* from, float* out) {
    const samples_in in(from, samples);
    signal<16, piece> head;
    signal<8, piece> next_head;
    in_tiles<16>(samples, [&](int t, int count, auto width) {
      head.template middleCols<width>(t, count).setZero();
      first.x.template at<width>(t, count) =
          rechannel_first.lazyProduct(in.segment<width>(t, count));
    });
    first.template run<true>(samples, from, head);
    in_tiles<8>(samples, [&](int t, int count, auto width) {
      sums<8, width> sum = sums<8, width>::Zero(8, count);
      add_product(sum, to_head_first, head.template middleCols<width>(t, count));
      next_head.template middleCols<width>(t, count) = sum;
      sum.setZero();
      add_product(sum, rechannel_second, first.output().template at<width>(t, count));
      second.x.template at<width>(t, count) = sum;
    });
    second.template run<false>(samples, from, next_head);
    in_tiles<8>(samples, [&](int t, int count, auto width) {
      const auto y = to_head_second.lazyProduct(next_head.template middleCols<width>(t, count));
      Eigen::Array<float, 1, width>::Map(out + t, count) = (y.array() + head_bias) * head_scale;
    });
  }
};

}  // namespace bench::wavenet

#ifdef __clang__
#pragma clang attribute pop
#endif
