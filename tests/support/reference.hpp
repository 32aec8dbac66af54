// Tensor operations as plain loops over doubles, which give the tests their expected values.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace ref {

using i64 = std::int64_t;
using ints = std::vector<i64>;
using reals = std::vector<double>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Row-major. A number converts to an array of rank 0.
struct array {
  ints sizes;
  reals values;

  [[gnu::noinline]] array(double value) : values{value} {}
  [[gnu::noinline]] array(ints shape, reals elements)
      : sizes(std::move(shape)), values(std::move(elements)) {}
  [[gnu::noinline]] array(const array&) = default;
  [[gnu::noinline]] array& operator=(const array&) = default;
  [[gnu::noinline]] ~array() = default;

  std::size_t rank() const { return sizes.size(); }

  /// The position may have extra leading axes, and is ignored along an axis of size 1.
  [[gnu::noinline]] double at(const ints& position) const {
    i64 flat = 0;
    for (std::size_t i = 0, extra = position.size() - rank(); i < rank(); ++i)
      flat = flat * sizes[i] + (sizes[i] == 1 ? 0 : position[i + extra]);
    return values.at(flat);
  }
};

[[gnu::noinline]] inline i64 count(const ints& sizes) {
  i64 product = 1;
  for (const i64 size : sizes) product *= size;
  return product;
}

[[gnu::noinline]] inline void advance(ints& position, const ints& sizes) {
  for (std::size_t i = sizes.size(); i-- > 0; position[i] = 0)
    if (++position[i] < sizes[i]) return;
}

/// The array whose element at each position is `element(position)`.
template <class Element>
[[gnu::noinline]] array generate(const ints& sizes, Element element) {
  array result(sizes, reals(count(sizes)));
  ints position(sizes.size());
  for (double& value : result.values) value = element(position), advance(position, sizes);
  return result;
}

/// Reads a tensor or a contiguous view.
template <class X>
[[gnu::noinline]] array of(const X& x) {
  array result({}, reals(x.data(), x.data() + x.size()));
  for (int i = 0; i < X::ingot_shape::rank; ++i) result.sizes.push_back(x.size(i));
  return result;
}

[[gnu::noinline]] inline array map(array a, double (*f)(double)) {
  for (double& value : a.values) value = f(value);
  return a;
}

[[gnu::noinline]] inline ints broadcast(ints a, ints b) {
  if (a.size() < b.size()) a.swap(b);
  for (std::size_t i = 0, extra = a.size() - b.size(); i < b.size(); ++i)
    if (b[i] != 1) a[i + extra] = b[i];
  return a;
}

[[gnu::noinline]] inline array map(const array& a, const array& b, double (*f)(double, double)) {
  return generate(broadcast(a.sizes, b.sizes), [&](const ints& p) { return f(a.at(p), b.at(p)); });
}

inline array operator+(const array& a, const array& b) {
  return map(a, b, [](double x, double y) { return x + y; });
}
inline array operator-(const array& a, const array& b) {
  return map(a, b, [](double x, double y) { return x - y; });
}
inline array operator*(const array& a, const array& b) {
  return map(a, b, [](double x, double y) { return x * y; });
}
inline array operator/(const array& a, const array& b) {
  return map(a, b, [](double x, double y) { return x / y; });
}
inline array less(const array& a, const array& b) {
  return map(a, b, [](double x, double y) -> double { return x < y; });
}
inline array maximum(const array& a, const array& b) {
  return map(a, b, [](double x, double y) { return x > y || std::isnan(x) ? x : y; });
}
inline array minimum(const array& a, const array& b) {
  return map(a, b, [](double x, double y) { return x < y || std::isnan(x) ? x : y; });
}
inline array relu(const array& a) { return maximum(a, 0); }

inline array where(const array& condition, const array& a, const array& b) {
  return generate(broadcast(condition.sizes, broadcast(a.sizes, b.sizes)),
                  [&](const ints& p) { return condition.at(p) != 0 ? a.at(p) : b.at(p); });
}

inline array reshape(const array& a, const ints& sizes) { return {sizes, a.values}; }

inline array permute(const array& a, const ints& order) {
  ints sizes, from(a.rank());
  for (const i64 axis : order) sizes.push_back(a.sizes[axis]);
  return generate(sizes, [&](const ints& p) {
    for (std::size_t i = 0; i < p.size(); ++i) from[order[i]] = p[i];
    return a.at(from);
  });
}
inline array transpose(const array& a) { return permute(a, {1, 0}); }

/// `length` positions of an axis, `step` apart from `first` on. Outside the array they hold `fill`.
inline array window(const array& a, int axis, i64 first, i64 length, i64 step = 1,
                    double fill = 0) {
  ints sizes = a.sizes;
  sizes[axis] = length > 0 ? length : 0;
  return generate(sizes, [&](ints p) {
    p[axis] = first + p[axis] * step;
    return p[axis] >= 0 && p[axis] < a.sizes[axis] ? a.at(p) : fill;
  });
}

inline array concat(const array& a, const array& b, int axis) {
  const i64 length = a.sizes[axis] + b.sizes[axis];
  return window(a, axis, 0, length) + window(b, axis, -a.sizes[axis], length);
}

inline array gather(const array& a, int axis, const array& ids) {
  return generate(ids.sizes, [&](ints p) {
    p[axis] = static_cast<i64>(ids.at(p));
    return a.at(p);
  });
}

/// Replaces each line along an axis with `f(line)`.
[[gnu::noinline]] inline array reduce(const array& a, int axis, bool keep,
                                      double (*f)(const reals&)) {
  ints sizes = a.sizes;
  sizes[axis] = 1;
  reals line(a.sizes[axis]);
  array result = generate(sizes, [&](ints p) {
    for (p[axis] = 0; p[axis] < a.sizes[axis]; ++p[axis]) line[p[axis]] = a.at(p);
    return f(line);
  });
  if (!keep) result.sizes.erase(result.sizes.begin() + axis);
  return result;
}

inline array sum(const array& a, int axis, bool keep = false) {
  return reduce(a, axis, keep, [](const reals& line) {
    // A plain sum of a long row would round worse than the kernels do, and on 32-bit Arm a
    // `long double` is no wider. So this keeps what each step loses (Neumaier's method).
    long double total = 0, lost = 0;
    for (const double x : line) {
      const long double next = total + x;
      lost += std::abs(total) < std::abs(x) ? (x - next) + total : (total - next) + x;
      total = next;
    }
    return static_cast<double>(std::isfinite(total) ? total + lost : total);
  });
}
inline array prod(const array& a, int axis) {
  return reduce(a, axis, false, [](const reals& line) {
    double total = 1;
    for (const double x : line) total *= x;
    return total;
  });
}
inline array flat(const array& a) { return reshape(a, {count(a.sizes)}); }
inline array sum(const array& a) { return sum(flat(a), 0); }
inline array mean(const array& a, int axis, bool keep = false) {
  return sum(a, axis, keep) / static_cast<double>(a.sizes[axis]);
}
inline array var(const array& a, int axis) {
  const array centred = a - mean(a, axis, true);
  return sum(centred * centred, axis) / static_cast<double>(a.sizes[axis] - 1);
}

/// The first NaN, or else the first largest element.
inline std::size_t best_of(const reals& line) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < line.size() && !std::isnan(line[best]); ++i)
    if (line[i] > line[best] || std::isnan(line[i])) best = i;
  return best;
}
inline array max(const array& a, int axis, bool keep = false) {
  return reduce(a, axis, keep, [](const reals& l) { return l.empty() ? -inf : l[best_of(l)]; });
}
inline array min(const array& a, int axis) { return max(a * -1, axis) * -1; }
inline array argmax(const array& a, int axis) {
  return reduce(a, axis, false, [](const reals& l) { return static_cast<double>(best_of(l)); });
}

inline array log_softmax(const array& a, int axis) {
  const array shifted = a - max(a, axis, true);
  return shifted - map(sum(map(shifted, std::exp), axis, true), std::log);
}
inline array softmax(const array& a, int axis) { return map(log_softmax(a, axis), std::exp); }

inline array layer_norm(const array& a, int axis, double eps = 1e-5) {
  const array centred = a - mean(a, axis, true);
  return centred / map(mean(centred * centred, axis, true) + eps, std::sqrt);
}

/// Both have rank 2 or more, and their leading axes broadcast.
[[gnu::noinline]] inline array matmul(const array& a, const array& b) {
  const i64 m = a.sizes[a.rank() - 2], k = a.sizes.back(), n = b.sizes.back();
  const auto starts = [](const array& x, i64 step) {
    double next = 0;
    return generate(ints(x.sizes.begin(), x.sizes.end() - 2),
                    [&](const ints&) { return next++ * static_cast<double>(step); });
  };
  const array left = starts(a, m * k) + starts(b, 0), right = starts(a, 0) + starts(b, k * n);
  array result(left.sizes, reals(count(left.sizes) * m * n));
  result.sizes.push_back(m), result.sizes.push_back(n);
  double* out = result.values.data();
  for (std::size_t batch = 0; batch < left.values.size(); ++batch) {
    const double* x = a.values.data() + static_cast<i64>(left.values[batch]);
    const double* y = b.values.data() + static_cast<i64>(right.values[batch]);
    for (i64 i = 0; i < m; ++i, out += n)
      for (i64 p = 0; p < k; ++p)
        for (i64 j = 0; j < n; ++j) out[j] += x[i * k + p] * y[p * n + j];
  }
  return result;
}

inline array linear(const array& x, const array& weight, const array& bias = 0) {
  return matmul(x, transpose(weight)) + bias;
}

}  // namespace ref
