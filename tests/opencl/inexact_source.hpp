// Makes OpenCL C compute as a device may that uses the errors which the specification allows.
#pragma once

#include <cctype>
#include <string>

namespace support {

/// Kernels put spaces around binary operators, so an operand ends at a space or a separator.
inline std::size_t end_of_operand(const std::string& source, std::size_t at) {
  for (int depth = 0;; ++at) {
    if (depth == 0 && std::string(" ,;)\n").find(source.at(at)) != std::string::npos) return at;
    depth += (source[at] == '(') - (source[at] == ')');
  }
}

/// A `float` divisor grows by a unit in the last place, which leaves a quotient within 2.5. The
/// functions lose a unit, unless they give 1, as some must.
inline std::string made_inexact(std::string source) {
  const auto wrap = [&](std::size_t at, const std::string& function) {
    source.insert(end_of_operand(source, at), ")").insert(at, function + "(");
  };
  for (std::size_t at = source.size(); at-- > 3;) {
    if (source.compare(at - 3, 3, " / ") == 0) wrap(at, "raised");
    for (const std::string name : {"sqrt(", "exp2(", "log2(", "pow(", "mad("})
      if (source.compare(at, name.size(), name) == 0 && !std::isalnum(source[at - 1]))
        wrap(at, "lowered");
  }
  return R"(#define OVERLOAD __attribute__((overloadable))
#define EXACT(T) T OVERLOAD raised(T x) { return x; } T OVERLOAD lowered(T x) { return x; }
#define INEXACT(N) \
  float##N OVERLOAD raised(float##N x) { \
    return isnormal(x) & (fabs(x) < FLT_MAX) ? as_float##N(as_int##N(x) + 1) : x; } \
  float##N OVERLOAD lowered(float##N x) { \
    return isnormal(x) & (fabs(x) != 1.0f) ? as_float##N(as_int##N(x) - 1) : x; }
EXACT(int) EXACT(uint) EXACT(long) EXACT(ulong) EXACT(double)
INEXACT() INEXACT(4) INEXACT(8) INEXACT(16)
)" + source;
}

}  // namespace support
