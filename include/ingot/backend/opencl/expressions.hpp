// Gives each node of an unrolled kernel a variable, in the outermost loop that can compute it.
// Where the lanes of a bundle do the same thing, one vector does it for them all.
#pragma once

#include <ingot/backend/opencl/device_kernel.hpp>
#include <ingot/backend/opencl/unroll.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

struct named {
  std::string text;
  int level = 0;  ///< The loops around it.
};

inline std::string vector_type(const char* element, std::size_t lanes) {
  return element + (lanes > 1 ? std::to_string(lanes) : "");
}

class expression_writer {
  const graph& s_;
  kernel_signature& signature_;
  table<std::string> scopes_{1}, heads_;  ///< The statements at each level, and their loops.
  table<named> scalars_;
  std::map<bundle, named> vectors_;
  int variables_ = 0;

  named define(const std::string& type, const std::string& value, int level) {
    const std::string name = "v" + std::to_string(variables_++);
    return line(level, "const " + type + " " + name + " = " + value + ";"), named{name, level};
  }

  bool is_pixel(int id) const { return s_[id].op == op::load && s_[s_[id].a].op == op::operand; }

  named index_arithmetic(int id) {
    const node n = s_[id];
    const named a = scalar(n.a), b = scalar(n.b);
    const bool is_plain = range_of(s_, n.a).low >= 0 && range_of(s_, n.b).low > 0;
    const std::string left = is_long(id) && !is_long(n.a) ? "(long)" + a.text : a.text;
    const std::string value = n.op == op::add        ? left + " + " + b.text
                              : n.op == op::multiply ? left + " * " + b.text
                              : is_plain ? left + (n.op == op::remainder ? " % " : " / ") + b.text
                                         : pointwise_text(n.op, dtype::int64, "long", left, b.text);
    return define(is_long(id) ? "long" : "int", value, std::max(a.level, b.level));
  }

  named load(int id, std::size_t lanes) {
    const node n = s_[id];
    const std::string from = signature_.memory(n.value, false);
    if (is_pixel(id)) {
      const named at = coordinates(s_[n.a].a, s_[n.a].b);
      ++signature_.made.image_reads;
      return define("float4", "read_imagef(" + from + ", clamped, " + at.text + ")", at.level);
    }
    const named at = scalar(n.a), gate = scalar(n.b);
    const std::string type = vector_type(type_in_register(s_.element(id)), lanes);
    const std::string value = lanes == 1 ? load_text(s_.element(id), from, at.text)
                                         : vector_load_text(s_.element(id), from, at.text, lanes);
    return define(type, n.b ? fill("$0 ? $1 : ($2)0", {gate.text, value, type}) : value,
                  std::max(at.level, gate.level));
  }

  named compute(int id) {
    const node n = s_[id];
    const dtype type = s_.element(id);
    if (n.op == op::constant)
      return {type == dtype::index ? signature_.size(n.value) : constant_text(type, n.value)};
    if (n.op == op::load) return load(id, 1);
    const named a = scalar(n.a);
    if (n.op == op::result) return {a.text + ".s" + std::to_string(n.value), a.level};
    if (n.op == op::lookup) return define("long", a.text, a.level);
    if (type == dtype::index && n.op != op::where && n.b) return index_arithmetic(id);

    const named b = scalar(n.b), c = scalar(n.c);
    const dtype from = s_.element(n.a);
    return define(type_in_register(type),
                  n.op == op::cast ? cast_text(from, type, a.text)
                  : n.op == op::bitcast
                      ? bitcast_text(from, type, a.text)
                      : pointwise_text(n.op, type, type_in_register(type), a.text, b.text, c.text),
                  std::max({a.level, b.level, c.level}));
  }

  bool agree(const bundle& lanes, auto of_node) const {
    return std::ranges::all_of(lanes,
                               [&](int id) { return of_node(s_[id]) == of_node(s_[lanes[0]]); });
  }

  named assembled(const bundle& lanes, const std::string& type) {
    named parts;
    const bool is_splat = std::ranges::count(lanes, lanes[0]) == std::ssize(lanes);
    for (const int id : is_splat ? bundle{lanes[0]} : lanes) {
      const named part = scalar(id);
      parts = {parts.text + (parts.text.empty() ? "" : ", ") + part.text,
               std::max(parts.level, part.level)};
    }
    return define(type, "(" + type + ")(" + parts.text + ")", parts.level);
  }

  /// A vector's `?:` looks at the top bit of each lane.
  named condition(const bundle& lanes) {
    if (std::ranges::count(lanes, lanes[0]) == std::ssize(lanes)) return scalar(lanes[0]);
    const node first = s_[lanes[0]];
    const std::string type = vector_type("int", lanes.size());
    if (!is_comparison(first.op) ||
        !agree(lanes, [&](node n) { return std::pair(n.op, s_.element(n.a)); }) ||
        s_.element(first.a) != dtype::float32) {
      const named truths = assembled(lanes, type);
      return define(type, "-" + truths.text, truths.level);
    }
    const named a = vector(operands(lanes, &node::a)), b = vector(operands(lanes, &node::b));
    return define(type, pointwise_text(first.op, dtype::float32, type, a.text, b.text),
                  std::max(a.level, b.level));
  }

  /// Whether the lanes are casts that at most turn an `int` register into a `float` one.
  bool are_widened(const bundle& lanes) const {
    const dtype from = s_.element(s_[lanes[0]].a), to = s_.element(lanes[0]);
    return s_[lanes[0]].op == op::cast && agree(lanes, [&](node n) { return s_.element(n.a); }) &&
           (to == widened(from) || (to == dtype::float32 && widened(from) == dtype::int32));
  }

  named compute(const bundle& lanes) {
    const node first = s_[lanes[0]];
    const dtype element = s_.element(lanes[0]);
    const std::string type = vector_type(type_in_register(element), lanes.size());
    if (lanes.front() == lanes.back() || !agree(lanes, [](node n) { return n.op; }))
      return assembled(lanes, type);
    if (first.op == op::load && agree(lanes, [](node n) { return std::pair(n.value, n.b); }) &&
        are_consecutive(operands(lanes, &node::a)))
      return load(lanes[0], lanes.size());
    if (first.op == op::result && lanes.size() == pixel_lanes &&
        agree(lanes, [](node n) { return n.a; }) &&
        std::ranges::adjacent_find(lanes, std::greater_equal{},
                                   [&](int id) { return s_[id].value; }) == lanes.end())
      return scalar(first.a);
    const bundle firsts = operands(lanes, &node::a);
    if (are_widened(lanes)) {
      const named a = vector(firsts);
      return define(type, fill("convert_$0($1)", {type, a.text}), a.level);
    }
    const bool has_vector_form = element == dtype::float32
                                     ? is_pointwise(first.op) && !is_conversion(first.op) &&
                                           first.op != op::floor_divide && first.op != op::remainder
                                     : element == dtype::int32 && first.op == op::multiply;
    if (!has_vector_form) return assembled(lanes, type);

    const named a = first.op == op::where ? condition(firsts) : vector(firsts);
    const named b = first.b ? vector(operands(lanes, &node::b)) : named{};
    const named c = first.c ? vector(operands(lanes, &node::c)) : named{};
    return define(type, pointwise_text(first.op, element, type, a.text, b.text, c.text),
                  std::max({a.level, b.level, c.level}));
  }

 public:
  expression_writer(const graph& s, kernel_signature& signature)
      : s_(s), signature_(signature), scalars_(s.size()) {}

  int depth() const { return scopes_.count() - 1; }
  const std::string& text() const { return scopes_[0]; }

  void line(int level, const std::string& statement) {
    scopes_[level].append(2 * static_cast<std::size_t>(level) + 2, ' ').append(statement + "\n");
  }
  void line(const std::string& statement) { line(depth(), statement); }

  void open(const std::string& loop) { scopes_.emplace_back(), heads_.push_back(loop); }

  /// Ends every loop, and forgets what was computed in them.
  void close() {
    for (; depth() > 0; scopes_.pop_back(), heads_.pop_back()) {
      line(depth() - 1, heads_.back() + " {");
      scopes_[depth() - 1] += scopes_.back();
      line(depth() - 1, "}");
    }
    for (named& each : scalars_)
      if (each.level > 0) each = {};
    std::erase_if(vectors_, [](const auto& entry) { return entry.second.level > 0; });
  }

  void give_name(const bundle& lanes, const named& name) {
    if (lanes.size() == 1) return static_cast<void>(scalars_[lanes[0]] = name);
    vectors_[lanes] = name;
    for (std::size_t i = 0; i < lanes.size(); ++i)
      if (named& own = scalars_[lanes[i]]; own.text.empty())
        own = {name.text + ".s" + "0123456789abcdef"[i], name.level};
  }

  bool is_long(int index) const {
    const interval values = range_of(s_, index);
    return values.low <= INT32_MIN || values.high >= INT32_MAX;
  }

  bundle operands(const bundle& lanes, int node::* which) const {
    bundle each;
    for (const int id : lanes) each.push_back(s_[id].*which);
    return each;
  }

  bool are_consecutive(const bundle& positions) const {
    for (std::size_t i = 1; i < positions.size(); ++i) {
      const affine gap = affine(s_, positions[i]).plus(affine(s_, positions[i - 1]), -1);
      if (!gap.terms.empty() || gap.offset != 1) return false;
    }
    return true;
  }

  /// A coordinate that saturates is still outside the image.
  named coordinates(int x, int y) {
    const named across = scalar(x), down = scalar(y);
    const auto narrow = [&](int id, const named& own) {
      return is_long(id) ? "convert_int_sat(" + own.text + ")" : own.text;
    };
    return {"(int2)(" + narrow(x, across) + ", " + narrow(y, down) + ")",
            std::max(across.level, down.level)};
  }

  /// Node 0 has no text.
  named scalar(int id) {
    if (id && scalars_[id].text.empty()) scalars_[id] = compute(id);
    return scalars_[id];
  }

  /// Several lanes have to be of one type, which is held in a `float` or an `int`.
  named vector(const bundle& lanes) {
    if (lanes.size() == 1) return scalar(lanes[0]);
    if (!vectors_.contains(lanes)) give_name(lanes, compute(lanes));
    return vectors_[lanes];
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
