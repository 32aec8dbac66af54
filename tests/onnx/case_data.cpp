// Reads the tensors of a case, and compares results with them.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "onnx/cases.hpp"

namespace onnx {
namespace {

using ingot::detail::element_t;

/// A field of a protocol buffer message. `bytes` is for those that are not integers.
struct field {
  i64 number, value;
  std::string_view bytes;
};

i64 take_varint(std::string_view& rest) {
  std::uint64_t value = 0;
  for (unsigned shift = 0, byte = 0x80; (byte & 0x80) != 0; shift += 7) {
    if (rest.empty() || shift > 63) throw std::runtime_error("a number is cut short");
    byte = static_cast<unsigned char>(rest.front()), rest.remove_prefix(1);
    value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
  }
  return static_cast<i64>(value);
}

std::vector<field> fields_of(std::string_view message) {
  constexpr i64 integer = 0, with_length = 2;
  std::vector<field> all;
  while (!message.empty()) {
    const i64 tag = take_varint(message), value = take_varint(message), form = tag & 7;
    if (form != integer && form != with_length) throw std::runtime_error("an unexpected field");
    const std::size_t length = form == with_length ? value : 0;
    all.push_back({tag >> 3, value, message.substr(0, length)});
    message = message.substr(length);
  }
  return all;
}

std::string contents_of(const std::string& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

/// From the numbers of `TensorProto.DataType`.
dtype element_named(i64 code) {
  switch (code) {
    case 1:
      return dtype::float32;
    case 2:
      return dtype::uint8;
    case 3:
      return dtype::int8;
    case 4:  // The files hold bfloat16 as uint16, which NumPy has.
      return dtype::bfloat;
    case 5:
      return dtype::int16;
    case 6:
      return dtype::int32;
    case 7:
      return dtype::int64;
    case 9:
      return dtype::boolean;
    case 10:
      return dtype::float16;
    case 11:
      return dtype::float64;
    default:
      throw std::runtime_error("no element type has the code " + std::to_string(code));
  }
}

template <dtype T>
double float_at(const unsigned char* bytes) {
  element_t<T> value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double float_at(const array& x, std::size_t offset) {
  const unsigned char* bytes = &x.bytes[offset];
  return x.element == dtype::float16   ? float_at<dtype::float16>(bytes)
         : x.element == dtype::bfloat  ? float_at<dtype::bfloat>(bytes)
         : x.element == dtype::float32 ? float_at<dtype::float32>(bytes)
                                       : float_at<dtype::float64>(bytes);
}

/// Within the tolerance of ONNX's own runner, and also within one that suits the element type.
bool is_close(double got, double expected, dtype element) {
  if (std::isnan(expected)) return std::isnan(got);
  if (std::isinf(expected)) return got == expected;
  const double size = std::abs(expected), error = std::abs(got - expected);
  return error <= 1e-7 + 1e-3 * size &&
         error <= (element == dtype::float64 ? 1e-13 : 1e-5) * (1 + size);
}

i64 bytes_in(const array& x) {
  i64 bytes = size_of(x.element);
  for (const i64 size : x.sizes) bytes *= size;
  return bytes;
}

array parse_tensor(std::string_view message) {
  constexpr i64 dims = 1, data_type = 2, raw_data = 9;
  array x;
  for (const field& f : fields_of(message))
    if (f.number == dims) x.sizes.push_back(f.value);
    else if (f.number == data_type) x.element = element_named(f.value);
    else if (f.number == raw_data) x.bytes.assign(f.bytes.begin(), f.bytes.end());
  if (bytes_in(x) != std::ssize(x.bytes)) throw std::runtime_error("a tensor lacks its raw data");
  return x;
}

std::vector<array> read_numbered(const std::string& prefix) {
  std::vector<array> all;
  const auto next = [&] { return prefix + std::to_string(all.size()) + ".pb"; };
  while (std::filesystem::exists(next())) all.push_back(parse_tensor(contents_of(next())));
  return all;
}

}  // namespace

std::string difference(const array& got, const array& expected) {
  if (got.element != expected.element) return "another element type";
  if (got.sizes != expected.sizes) return "another shape";
  if (!is_float(got.element)) return got.bytes == expected.bytes ? "" : "other elements";
  const std::size_t step = size_of(got.element);
  for (std::size_t offset = 0; offset < got.bytes.size(); offset += step) {
    const double a = float_at(got, offset), b = float_at(expected, offset);
    if (is_close(a, b, got.element)) continue;
    std::ostringstream text;
    text.precision(17);
    text << a << " at element " << offset / step << ", not " << b;
    return text.str();
  }
  return "";
}

case_data::case_data(const std::string& folder)
    : inputs_(read_numbered(folder + "/test_data_set_0/input_")),
      outputs_(read_numbered(folder + "/test_data_set_0/output_")) {
  constexpr i64 graph = 7, initializer = 5;
  const std::string model = contents_of(folder + "/model.onnx");
  for (const field& outer : fields_of(model))
    if (outer.number == graph)
      for (const field& inner : fields_of(outer.bytes))
        if (inner.number == initializer) inputs_.push_back(parse_tensor(inner.bytes));
}

const void* case_data::elements(int position, dtype element,
                                std::initializer_list<i64> sizes) const {
  const array& given = inputs_.at(position);
  if (given.element != element || !std::ranges::equal(given.sizes, sizes))
    throw std::runtime_error("input " + std::to_string(position) + " has another type");
  return given.bytes.data();
}

void case_data::compare(dtype element, std::initializer_list<i64> sizes, const void* first) {
  array got{element, sizes, {}};
  const auto* begin = static_cast<const unsigned char*>(first);
  got.bytes.assign(begin, begin + bytes_in(got));
  const std::string wrong = difference(got, outputs_.at(compared_));
  if (!wrong.empty()) problems_ += "output " + std::to_string(compared_) + " has " + wrong + "; ";
  ++compared_;
}

std::string case_data::problems() const {
  return compared_ > 0 && compared_ == outputs_.size() ? problems_ : "an output is missing";
}

}  // namespace onnx
