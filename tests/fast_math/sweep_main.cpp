// Finite inputs give right results under -ffast-math and its parts. The `eigen` backend, compiled
// without the flag, says what is right.
#include <doctest/doctest.h>

#include <cmath>
#include <ingot/eigen.hpp>

#include "support/compare.hpp"
#include "sweep.hpp"

namespace {

using namespace sweep;

/// Of both signs: every eighth binade, and the places where some function starts to saturate.
template <class T>
std::vector<T> finite_numbers() {
  using limits = std::numeric_limits<T>;
  std::vector<T> all{0,  0.5, 1,   1.5, 2,   2.5,          3, 4, 9, 21, 30, 45, 87,
                     89, 104, 356, 711, 1e5, limits::max()};
  for (int e = limits::min_exponent + 1; e < limits::max_exponent; e += limits::max_exponent / 32)
    all.push_back(std::ldexp(static_cast<T>(1.37), e));
  for (int i = 1; i < 40; ++i) all.push_back(static_cast<T>(i * 0.173));
  for (std::size_t i = 0, count = all.size(); i < count; ++i) all.push_back(-all[i]);
  return all;
}

template <class T>
operands<T> of_size(std::size_t count) {
  const auto height = rows((count + columns - 1) / columns);
  return {matrix<T>(height), matrix<T>(height)};
}

template <class T>
operands<T> every_pair() {
  const std::vector<T> numbers = finite_numbers<T>();
  operands<T> given = of_size<T>(numbers.size() * numbers.size());
  for (std::size_t i = 0; i < numbers.size() * numbers.size(); ++i)
    given.a.data()[i] = numbers[i % numbers.size()],
    given.b.data()[i] = numbers[i / numbers.size()];
  return given;
}

/// Each row is noise of one magnitude.
template <class T>
operands<T> every_scale() {
  const std::vector<T> numbers = finite_numbers<T>();
  operands<T> given = of_size<T>(numbers.size() * columns);
  for (std::size_t i = 0; i < numbers.size() * columns; ++i)
    for (matrix<T>* each : {&given.a, &given.b})
      each->data()[i] =
          numbers[i / columns] / 2 * static_cast<T>((support::draw(201) - 100) / 100.0);
  return given;
}

/// Wherever the expected value is finite. The terms of a sum may cancel, so the largest of each
/// `span` values sets their scale.
template <class T>
void check_outcomes(const outcomes& got, const outcomes& expected, const operands<T>& given,
                    double ulps, std::size_t span) {
  const double tolerance = ulps * std::numeric_limits<T>::epsilon();
  REQUIRE(got.size() == expected.size());
  for (std::size_t k = 0; k < got.size(); ++k) {
    const std::vector<double>&values = got[k].values, &right = expected[k].values;
    REQUIRE(values.size() == right.size());
    std::size_t wrong = 0, last = 0;
    for (std::size_t i = 0; i < right.size(); ++i) {
      double scale = 1;
      for (std::size_t j = i - i % span; j < std::min(i - i % span + span, right.size()); ++j)
        if (std::isfinite(right[j])) scale = std::max(scale, std::abs(right[j]));
      if (std::isfinite(right[i]) && !(std::abs(values[i] - right[i]) <= tolerance * scale))
        ++wrong, last = i;
    }
    const std::size_t at = last % static_cast<std::size_t>(given.a.size());
    CHECK_MESSAGE(wrong == 0, std::string(got[k].name), ", part ", got[k].part, ": ", values[last],
                  " for ", right[last], " at ", given.a.data()[at], " and ", given.b.data()[at]);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("pointwise ops and their gradients", T, float, double) {
  const operands<T> given = every_pair<T>();
  check_outcomes(loose_pointwise(given), pointwise<ingot::eigen>(given), given, 64, 1);
}

TEST_CASE_TEMPLATE("ops along rows and their gradients", T, float, double) {
  const operands<T> given = every_scale<T>();
  check_outcomes(loose_rows(given), along_rows<ingot::eigen>(given), given, 256, columns);
}
