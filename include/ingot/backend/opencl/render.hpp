// Writes an unrolled kernel as OpenCL C: its grid, a nest of loops for each phase of its
// reductions, and its stores.
#pragma once

#include <ingot/backend/opencl/expressions.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

class renderer {
  const graph& whole_;
  const table<layout>& layouts_;
  const loop_kernel& kernel_;
  const tiling& tiles_;
  unrolled_kernel& body_;
  const graph& s_;
  kernel_signature signature_;
  expression_writer out_;

  bool is_shared() const { return tiles_.shared_loop >= 0; }
  std::string counter_type(int loop) const {
    return s_.sizes.range(body_.trips[loop]).high > INT32_MAX / 2 ? "long" : "int";
  }

  /// The fastest first. Neighbours on a GPU should read neighbouring lanes, while a core should
  /// keep one panel of weights in its cache for as long as it can.
  table<int> parallel_loops(const target& can) const {
    const bool rows_lead = can.is_cpu && kernel_.is_product && !kernel_.is_depthwise;
    table<int> loops;
    for (const bool leading : {true, false})
      for (int l = kernel_.k.loop_count - 1; l >= 0; --l) {
        const bool leads = rows_lead ? has(kernel_.rows, l) : l == tiles_.vector_loop;
        if (leads == leading && !has(kernel_.reduced, l) && body_.counters[l]) loops.push_back(l);
      }
    return loops;
  }

  void find_place_in_grid(const target& can) {
    const table<int> loops = parallel_loops(can);
    i64& items = signature_.made.items;
    for (const int l : loops) items = body_.s.sizes.times(items, body_.trips[l]);
    if (items == 0) return;
    const char* type = s_.sizes.range(items).high > INT32_MAX ? "ulong" : "uint";
    out_.line(fill("$0 item = get_$1_id(0);", {type, is_shared() ? "group" : "global"}));
    if (is_shared()) out_.line("const int member = get_local_id(0), members = get_local_size(0);");
    else out_.line("if (item >= " + signature_.size(items) + ") return;");
    for (const int l : loops) {
      const std::string name = "t" + std::to_string(l), trips = signature_.size(body_.trips[l]);
      out_.line(
          fill(l == loops.back() ? "const $0 $1 = item;" : "const $0 $1 = item % $2; item /= $2;",
               {counter_type(l), name, trips}));
      out_.give_name({body_.counters[l]}, {name});
    }
  }

  void open_reduced_loops() {
    for (int l = 0; l < kernel_.k.loop_count; ++l) {
      if (!has(kernel_.reduced, l) || !body_.counters[l]) continue;
      const std::string name = "t" + std::to_string(l);
      out_.open(fill(l == tiles_.shared_loop ? "for ($0 $1 = member; $1 < $2; $1 += members)"
                                             : "for ($0 $1 = 0; $1 < $2; ++$1)",
                     {counter_type(l), name, signature_.size(body_.trips[l])}));
      out_.give_name({body_.counters[l]}, {name, out_.depth()});
    }
  }

  /// The variable of an accumulation. A narrow type is rounded or wrapped only at the end.
  struct total {
    const accumulation& of;
    dtype element;
    std::string name, type;
    bool compensates;

    /// Of two equal extremes, such as -0 and +0, it keeps the earlier.
    std::string combined(const std::string& earlier, const std::string& later) const {
      return pointwise_text(combiner_of(of.code), widened(element), type, later, earlier);
    }
  };

  void add_term(const total& sum, const accumulation::term& term) {
    const std::string guard = term.valid ? "if (" + out_.scalar(term.valid).text + ") " : "";
    const bool is_product =
        sum.of.code == op::reduce_sum && sum.element >= dtype::float32 && !sum.compensates &&
        !kernel_.shares_terms &&
        std::ranges::all_of(term.values, [&](int id) { return s_[id].op == op::multiply; });
    if (is_product) {
      const named a = out_.vector(out_.operands(term.values, &node::a));
      const named b = out_.vector(out_.operands(term.values, &node::b));
      return out_.line(
          guard + sum.name + " = " +
          pointwise_text(op::multiply_add, sum.element, sum.type, a.text, b.text, sum.name) + ";");
    }
    const std::string value = out_.vector(term.values).text;
    if (!sum.compensates)
      return out_.line(guard + sum.name + " = " + sum.combined(sum.name, value) + ";");
    out_.line(guard + fill("{ const $1 more = $2 - lost_$0, next = $0 + more; "
                           "lost_$0 = isfinite(next) ? next - $0 - more : ($1)0; $0 = next; }",
                           {sum.name, sum.type, value}));
  }

  /// Leaves the whole group's result with every member.
  void combine_members(const std::vector<total>& sums) {
    std::string step;
    for (const total& sum : sums) {
      const std::string own = "all_" + sum.name + "[member]";
      out_.line(fill("__local $0 all_$1[$2];",
                     {sum.type, sum.name, std::to_string(signature_.made.group)}));
      out_.line(own + " = " + sum.name + ";");
      step += " " + own + " = " + sum.combined(own, "all_" + sum.name + "[member + span]") + ";";
    }
    out_.line("for (int span = members / 2; span > 0; span /= 2) {");
    out_.line("  barrier(CLK_LOCAL_MEM_FENCE);");
    out_.line("  if (member < span) {" + step + " }");
    out_.line("}");
    out_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    for (const total& sum : sums) out_.line(fill("$0 = all_$0[0];", {sum.name}));
  }

  /// Says whether there was such a phase.
  bool reduce(int phase) {
    std::vector<total> sums;
    for (const accumulation& each : body_.accumulations) {
      if (each.phase != phase) continue;
      const dtype element = s_.element(each.totals[0]);
      const total& sum = sums.emplace_back(
          total{each, element, "a" + std::to_string(&each - body_.accumulations.data()),
                vector_type(type_in_register(element), each.totals.size()),
                tiles_.compensates && each.code == op::reduce_sum && is_float(element)});
      out_.line(fill(sum.compensates ? "$0 $1 = $2, lost_$1 = 0;" : "$0 $1 = $2;",
                     {sum.type, sum.name, identity_text(each.code, element)}));
    }
    if (sums.empty()) return false;
    open_reduced_loops();
    for (std::size_t i = 0; i < sums[0].of.terms.size(); ++i)
      for (const total& sum : sums) add_term(sum, sum.of.terms[i]);
    out_.close();
    if (is_shared()) combine_members(sums);
    for (const total& sum : sums) {
      if (size_of(sum.element) < 4)
        out_.line(sum.name + " = " + narrowed(sum.element, sum.name) + ";");
      out_.give_name(sum.of.totals, {sum.name});
    }
    return true;
  }

  /// The last tile of a loop may stick out, and of a work-group only one member writes a total.
  std::string guard_of(const write& w, std::size_t lane) {
    std::string all = is_shared() && !w.per_element ? "member == 0" : "";
    if (w.valid[lane]) all += (all.empty() ? "" : " && ") + out_.scalar(w.valid[lane]).text;
    return all.empty() ? "" : "if (" + all + ") ";
  }

  void store(const write& w) {
    const std::string to = signature_.memory(w.value, true), data = out_.vector(w.data).text;
    if (layouts_[w.value].is_image()) {
      const named at = out_.coordinates(w.at[0], w.at[1]);
      return out_.line(guard_of(w, 0) + fill("write_imagef($0, $1, $2);", {to, at.text, data}));
    }
    const std::size_t lanes = w.data.size();
    const bool is_vector = lanes > 1 && out_.are_consecutive(w.at);
    std::string whole, one_by_one;
    if (is_vector) {
      const named at = out_.scalar(w.at[0]);
      whole = guard_of(w, lanes - 1) +
              fill("vstore$0($1, 0, $2 + $3);", {std::to_string(lanes), data, to, at.text});
      if (w.valid.front() == w.valid.back()) return out_.line(whole);
    }
    for (std::size_t i = 0; i < lanes; ++i) {
      const named at = out_.scalar(w.at[i]), value = out_.scalar(w.data[i]);
      one_by_one += (i ? " " : "") + guard_of(w, i) +
                    store_text(whole_.element(w.value), to, at.text, value.text);
    }
    out_.line(is_vector ? whole + " else { " + one_by_one + " }" : one_by_one);
  }

  int group_size(const target& can) const {
    // A driver may need some for itself, and a GPU runs several groups at once if each takes less.
    const i64 local_memory = lesser(can.local_bytes / 2, i64{16} << 10);
    if (!is_shared()) return can.is_cpu && kernel_.is_product ? 1 : 64;
    i64 bytes = 0;
    for (const accumulation& each : body_.accumulations)
      bytes += std::ssize(each.totals) * size_of(widened(s_.element(each.totals[0])));
    int group = tiles_.group;
    while (group > 1 && group * bytes > local_memory) group /= 2;
    return group;
  }

 public:
  device_kernel result;

  renderer(const graph& whole, const table<layout>& layouts, const loop_kernel& kernel,
           const tiling& tiles, unrolled_kernel& body, const target& can)
      : whole_(whole),
        layouts_(layouts),
        kernel_(kernel),
        tiles_(tiles),
        body_(body),
        s_(body.s),
        signature_(whole, layouts),
        out_(body.s, signature_) {
    signature_.made.group = group_size(can), signature_.made.is_shared = is_shared();
    signature_.made.gated_reads = static_cast<int>(body.gated_pixels.size());
    find_place_in_grid(can);
    for (int phase = 1; signature_.made.items != 0 && reduce(phase);) ++phase;
    for (const bool per_element : {false, true}) {
      const auto is_due = [&](const write& w) { return w.per_element == per_element; };
      if (signature_.made.items == 0 || std::ranges::none_of(body.writes, is_due)) continue;
      if (per_element) open_reduced_loops();
      for (const write& w : body.writes)
        if (is_due(w)) store(w);
      out_.close();
    }
    result = signature_.finish(out_.text(), body.s.sizes);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
