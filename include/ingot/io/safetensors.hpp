// Reads the header of a safetensors file, and the index of a sharded model.
#pragma once

#include <ingot/io/json.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

class safetensors_header final : public json_walk {
  catalogue& out_;
  const u64 data_start_;

  struct entry {
    std::string key;
    stored_tensor* tensor;
    bool has_type = false, has_shape = false;
    std::size_t offset_count = 0;
    u64 offsets[2] = {};
  } now_{};
  /// By their first and last offsets.
  std::multimap<std::pair<u64, u64>, std::string> spans_;

  [[noreturn]] INGOT_DETAIL_NOINLINE void refuse_entry(pieces cause) const {
    refuse(spelled({file.name, ": ", shown(now_.key)}), cause);
  }

  i64 count_in(const json_value& v) const {
    if (v.is == json_value::count) return v.number;
    refuse_entry({"a size in its ", v.path[1],
                  v.is == json_value::negative    ? " is negative"
                  : v.is == json_value::too_large ? " overflows"
                                                  : " is not an integer"});
  }

  void set_type(std::string_view name) {
    now_.has_type = true;
    for (const type_names& known : file_types)
      if (known.in_safetensors == name) return static_cast<void>(now_.tensor->type = known.type);
    now_.tensor->lacking = spelled({"the dtype \"", shown(name), "\""});
  }

  INGOT_DETAIL_COLD void visit_field(const json_value& v) {
    const std::string& field = v.path[1];
    const bool is_shape = field == "shape";
    if (field == "dtype") {
      if (v.is != json_value::string) refuse_entry({"its dtype is not a string"});
      set_type(v.text);
    } else if (!is_shape && field != "data_offsets") {
      return;
    } else if (v.path.size() == 2) {
      if (v.is != json_value::array) refuse_entry({"its ", field, " is not a list"});
      now_.has_shape = now_.has_shape || is_shape;
    } else if (is_shape) {
      if (now_.tensor->shape.size() == most_stored_axes) refuse_entry({"it has too many axes"});
      now_.tensor->shape.push_back(count_in(v));
    } else {
      now_.offsets[now_.offset_count++ % 2] = static_cast<u64>(count_in(v));
    }
  }

  INGOT_DETAIL_COLD void finish_entry() {
    if (!now_.tensor) return;
    const auto [begin, end] = now_.offsets;
    if (!now_.has_type || !now_.has_shape || now_.offset_count != 2)
      refuse_entry({"it needs a dtype, a shape and two data_offsets"});
    if (end < begin) refuse_entry({"its data_offsets give a negative size"});
    now_.tensor->bytes = {&file, data_start_ + begin, end - begin};
    check_size(*now_.tensor, spelled({file.name, ": ", shown(now_.key)}));
    spans_.emplace(std::pair{begin, end}, now_.key);
    now_.tensor = nullptr;
  }

  INGOT_DETAIL_COLD void visit(const json_value& v) override {
    if (v.path[0] == "__metadata__") {
      if (v.path.size() == 1 ? v.is != json_value::object && v.is != json_value::other
                             : v.is != json_value::string)
        refuse(file.name, {"__metadata__ must map strings to strings"});
      if (v.path.size() == 2) out_.metadata.try_emplace(v.path[1]).first->second = v.text;
    } else if (v.path.size() > 1) {
      visit_field(v);
    } else {
      finish_entry();
      now_ = {v.path[0], &out_.add(file, v.path[0])};
      if (v.is != json_value::object) refuse_entry({"it is not a JSON object"});
    }
  }

 public:
  safetensors_header(const byte_source& from, catalogue& out)
      : json_walk(from, "header"), out_(out), data_start_(8 + number_in(from.text(0, 8), 0, 8)) {}

  INGOT_DETAIL_COLD void read() {
    if (data_start_ - 8 > longest_header)
      refuse(file.name, {"the header's length, ", data_start_ - 8, " bytes, is over the limit of ",
                         longest_header});
    file.require(8, data_start_ - 8);
    run(8, data_start_ - 8);
    finish_entry();

    u64 covered = 0;
    for (const auto& [span, key] : spans_) {
      if (span.first != covered)
        refuse(file.name, {shown(key), span.first < covered ? ": its data overlaps another tensor's"
                                                            : ": there is a hole before its data"});
      covered = span.second;
    }
    file.require(data_start_, covered);
    if (const u64 spare = file.size - data_start_ - covered; spare > 0)
      refuse(file.name, {"there is a hole at the end: ", spare, " bytes belong to no tensor"});
  }
};

class shard_index final : public json_walk {
  INGOT_DETAIL_COLD void visit(const json_value& v) override {
    if (v.path[0] != "weight_map") return;
    if (v.path.size() == 1) {
      if (v.is != json_value::object)
        refuse(file.name, {"the index's weight_map must map keys to file names"});
    } else if (v.text.empty()) {
      refuse(file.name, {shown(v.path[1]), ": the index's weight_map must give it a file name"});
    } else {
      shard_of.try_emplace(v.path[1]).first->second = v.text;
    }
  }

 public:
  by_name<std::string> shard_of;

  explicit shard_index(const byte_source& from) : json_walk(from, "index") {}
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
