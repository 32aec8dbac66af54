// Reads a state dict that was written as JSON, with each tensor as nested arrays.
#pragma once

#include <ingot/io/json.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The outermost keys of a JSON file, which tell what kind of file it is.
class json_outline final : public json_walk {
  INGOT_DETAIL_COLD void visit(const json_value& v) override {
    if (v.path.size() != 1) return;
    has_weight_map = has_weight_map || v.path[0] == "weight_map";
    has_state_dict = has_state_dict || v.path[0] == "state_dict";
    has_array = has_array || v.is == json_value::array;
  }

 public:
  bool has_weight_map = false, has_state_dict = false, has_array = false;

  json_outline(const byte_source& from, const char* what)
      : json_walk(from, what, json_dialect::python) {}
};

/// Parses the tensors into the catalogue's own memory, as bools, 64-bit integers or doubles.
class json_state_dict final : public json_walk {
  static constexpr i64 unknown = -1;

  catalogue& out_;
  const std::size_t key_depth_;  ///< 2 under `state_dict`, and 1 if the whole file is the dict.
  std::string key_;
  stored_tensor* tensor_ =
      nullptr;               ///< A size is `unknown` until the first array of its axis ends.
  std::vector<i64> counts_;  ///< The elements so far of each array that is open.
  bool has_elements_ = false;

  [[noreturn]] INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD void refuse_here(pieces cause) const {
    std::string place = spelled({file.name, ": ", shown(key_)});
    for (const i64 count : counts_) append(place, {"[", count - 1, "]"});
    refuse(place, cause);
  }

  void start_tensor(const std::string& key) {
    key_ = key, has_elements_ = false;
    tensor_ = &out_.add(file, key);
    tensor_->type = dtype::int64, tensor_->may_be_real = true;
    tensor_->bytes.offset = out_.parsed.size();
  }

  void start_axis() {
    if (counts_.size() == tensor_->shape.size()) {
      if (has_elements_) refuse_here({"the array is ragged: this is an array among numbers"});
      tensor_->shape.push_back(unknown);
    }
    counts_.push_back(0);
  }

  INGOT_DETAIL_COLD void leave() override {
    if (counts_.empty()) return;
    const i64 count = counts_.back();
    counts_.pop_back();
    i64& size = tensor_->shape[counts_.size()];
    if (size == unknown) size = count;
    if (size != count)
      refuse_here(
          {"the array is ragged: this has a length of ", count, ", those before it of ", size});
  }

  static i64 as_real(i64 integer) { return std::bit_cast<i64>(static_cast<double>(integer)); }

  void add_element(dtype type, i64 bits) {
    stored_tensor& t = *tensor_;
    std::string& bytes = out_.parsed;
    if (counts_.size() != t.shape.size())
      refuse_here({"the array is ragged: this is a number among arrays"});
    if (!std::exchange(has_elements_, true)) t.type = type;
    if ((type == dtype::boolean) != (t.type == dtype::boolean))
      refuse_here({"the array mixes numbers with true or false"});
    if (is_float(type) && !is_float(t.type)) {
      for (std::size_t at = t.bytes.offset; at < bytes.size(); at += sizeof(i64)) {
        const i64 real = as_real(static_cast<i64>(number_in(bytes, at, sizeof(i64))));
        std::memcpy(&bytes[at], &real, sizeof real);
      }
      t.type = type;
    }
    if (type != t.type) bits = as_real(bits);
    bytes.append(reinterpret_cast<const char*>(&bits), static_cast<std::size_t>(size_of(t.type)));
    t.bytes.size = bytes.size() - t.bytes.offset, t.may_be_real = t.type == dtype::int64;
  }

  INGOT_DETAIL_COLD void visit(const json_value& v) override {
    if (key_depth_ == 2 && v.path[0] != "state_dict") return;
    if (v.path.size() < key_depth_) {
      if (v.is != json_value::object)
        refuse(file.name, {"its state_dict must map keys to arrays of numbers"});
      return;
    }
    if (v.path.size() == key_depth_) start_tensor(v.path.back());
    else ++counts_.back();

    if (v.is == json_value::array) start_axis();
    else if (v.type) add_element(*v.type, v.number);
    else
      refuse_here(
          {"it is ",
           v.is == json_value::string   ? spelled({"the string \"", shown(v.text), "\""})
           : v.is == json_value::object ? "an object"
                                        : "null",
           ", not a number",
           key_depth_ == 1 ? "; with no state_dict, each key of the file must hold a tensor" : ""});
  }

 public:
  json_state_dict(const byte_source& from, bool is_bare, catalogue& out)
      : json_walk(from, "file", json_dialect::python), out_(out), key_depth_(is_bare ? 1 : 2) {}

  INGOT_DETAIL_COLD void read() {
    run(0, file.size);
    const byte_source& parsed = out_.sources.emplace_front(std::as_bytes(std::span(out_.parsed)));
    for (auto& [key, stored] : out_.tensors) stored.bytes.source = &parsed;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
