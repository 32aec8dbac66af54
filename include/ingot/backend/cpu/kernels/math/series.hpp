// The constants from which the vector math functions are built, for float and for double.
#pragma once

#include <cstdint>

namespace ingot::detail {

/// 1 / k!, for the Taylor series of exp, sin and cos.
inline constexpr double inverse_factorials[] = {1,
                                                1,
                                                1. / 2,
                                                1. / 6,
                                                1. / 24,
                                                1. / 120,
                                                1. / 720,
                                                1. / 5040,
                                                1. / 40320,
                                                1. / 362880,
                                                1. / 3628800,
                                                1. / 39916800,
                                                1. / 479001600,
                                                1. / 6227020800,
                                                1. / 87178291200,
                                                1. / 1307674368000,
                                                1. / 20922789888000,
                                                1. / 355687428096000};

/// log((1 + s) / (1 - s)) is 2s + s^3 times this series in s^2.
inline constexpr double log_series[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11, 2. / 13,
                                        2. / 15, 2. / 17, 2. / 19, 2. / 21, 2. / 23, 2. / 25};

/// 2^(j / 16).
alignas(64) inline constexpr float powers_of_2[] = {
    1,           1.04427373F, 1.09050775F, 1.13878858F, 1.18920708F, 1.24185777F,
    1.29683959F, 1.35425556F, 1.41421354F, 1.47682619F, 1.54221082F, 1.61049032F,
    1.68179286F, 1.75625217F, 1.8340081F,  1.91520655F};

/// erf(x) is y / sqrt(1 + y^2) for |x| <= 4, where y is x plus x times this series in x^2. It is a
/// minimax fit of erf's relative error, whose terms were rounded to float in turn.
inline constexpr double erf_series[] = {0.12837917,   0.34222206,    0.08046233,    0.012637211,
                                        0.0014038407, 0.00012690107, 1.49484795e-5, -2.0066139e-7,
                                        1.9546711e-7, -1.200169e-8,  7.9095724e-10};

/// 1 - erf(x) is 1 / (1 + 2w)^8 for x >= 0, where w is x times this series in x. It is a minimax
/// fit of the absolute error.
inline constexpr double erf_tail_series[] = {0.070523486,   0.04476647,  0.01224257,
                                             0.001776229,   5.147217e-4, 2.7255202e-4,
                                             -5.9185168e-5, 1.9180676e-5};

/// For double: erf(x) is x plus x times this series in x^2, for |x| <= 1. This and the next
/// interpolate at Chebyshev's nodes.
inline constexpr double fine_erf_series[] = {
    0.12837916709551256,     -0.37612638903183543,   0.11283791670945006,
    -0.02686617064323777,    0.0052239776071164225,  -0.0008548325975389692,
    0.00012055294904839707,  -1.492473690741966e-05, 1.6447424703317362e-06,
    -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10};
/// 1 - erf(x) is exp(-x^2) times this series in (x - 1) / (x + 3), for 1 <= x <= 6.
inline constexpr double fine_erfc_series[] = {
    0.427583576155807,    -1.0928480591356025,    1.3770969228160688,    -1.2234841075412894,
    0.7239166828972577,   -0.2239468609651617,    -0.022371158943676073, 0.04263768227726755,
    -0.00215464056173559, -0.008502449201124163,  0.000596629445949099,  0.001419498155018936,
    0.001033154840334667, -0.0013502170899051355, 0.0003737249448768534};

/// h coth(h) is 1 plus h^2 times this series in h^2, for |h| <= 0.6. It is a minimax fit of the
/// relative error, and so is the next.
inline constexpr double coth_series[] = {0.3333333, -0.022221647, 0.0021113525, -0.00019421625};
/// r coth(r / 2) as a series in r^2, for |r| <= log(2) / 2.
inline constexpr double half_coth_series[] = {2, 0.16666625, -0.00276671};

inline constexpr double log_of_2 = 0.6931471805599453094, log2_of_e = 1.4426950408889634074;
inline constexpr double half_pi = 1.5707963267948966192, root_of_half = 0.7071067811865475244;

/// A constant that is split into parts has short ones first, whose multiples are exact.
template <class T>
struct float_format;

template <>
struct float_format<float> {
  using bits = std::uint32_t;
  static constexpr int fraction = 23, bias = 127;
  static constexpr float unit = 0x1p23F;  ///< From here up, every number is an integer.
  /// Beyond these, exp is zero or infinite.
  static constexpr float least_exponent = -104, most_exponent = 89;
  static constexpr float log_of_2[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
  static constexpr float half_pi[] = {0x1.92p0F, 0x1p-11F, -0x1.28p-18F, -0x1.777a5cp-25F};
  static constexpr float largest_angle = 1e5F;  ///< For which those multiples are exact.
  /// (exp(r) - 1 - r) / r^2, by a minimax fit that saves a term.
  static constexpr double exp_series[] = {0.49999994, 0.166665196, 0.0416683927, 0.00836878084,
                                          0.00138144672};
  static constexpr int exp_terms = 5, log_terms = 4, sine_terms = 4, cosine_terms = 5;
};

template <>
struct float_format<double> {
  using bits = std::uint64_t;
  static constexpr int fraction = 52, bias = 1023;
  static constexpr double unit = 0x1p52;
  static constexpr double least_exponent = -746, most_exponent = 710;
  static constexpr double log_of_2[] = {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
  static constexpr double half_pi[] = {0x1.921f8p0, 0x1.aa22p-19, 0x1.68c4p-39,
                                       -0x1.cb3b399d747f2p-55};
  static constexpr double largest_angle = 1e10;
  static constexpr const double* exp_series = inverse_factorials + 2;
  static constexpr int exp_terms = 12, log_terms = 10, sine_terms = 8, cosine_terms = 8;
};

}  // namespace ingot::detail
