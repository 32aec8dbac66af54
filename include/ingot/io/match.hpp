// Pairs a model's tensors with a file's keys, and lists everything that does not fit.
#pragma once

#include <ingot/io/elements.hpp>
#include <ingot/storage/block.hpp>

namespace ingot {

/// How `load` reads a file's keys. The prefix goes first, then the renames, then `ignore`.
struct load_options {
  /// Whether a missing or an unexpected key is an error.
  bool strict = true;
  /// Only the keys that start with these whole names are read, without it.
  std::string prefix = {};
  /// Keys to skip in the file and in the model. `*` stands for any text.
  std::vector<std::string> ignore = {};
  /// Each occurrence of the first text in a key of the file becomes the second.
  std::vector<std::pair<std::string, std::string>> rename = {};
};

/// The keys that only the model has, and those that only the file has.
struct load_result {
  std::vector<std::string> missing, unexpected;
};

namespace detail::inline INGOT_DETAIL_ABI {

/// A tensor or view of the model. Writing has the two steps of `storage.hpp`.
struct load_target {
  tensor_memory memory;  ///< Its sizes are the present ones; `data` is null until it is reserved.
  const extents* shape;
  bool resizes;
  bool absent_if_zero;  ///< `save` leaves it out while it is all zeros.
  void* storage;
  char* (*reserve)(void* storage, const i64* sizes, shared_memory& fresh);
  void (*commit)(void* storage, const i64* sizes, shared_memory& fresh);

  const std::pair<const std::string, stored_tensor>* source = nullptr;
  bool is_zeroed = false;  ///< The file lacks it, and that means zeros.
  shared_memory fresh = {};
};

inline bool matches_glob(std::string_view pattern, std::string_view name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star), pattern.remove_prefix(star + 1);
  for (std::size_t next = 0; (next = pattern.find('*')) != std::string_view::npos;) {
    const std::size_t found = name.find(pattern.substr(0, next));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + next), pattern.remove_prefix(next + 1);
  }
  return name.ends_with(pattern);
}

class key_matching {
  using entry = std::pair<const std::string, stored_tensor>;

  const catalogue& file_;
  const load_options& options_;
  std::map<std::string, const entry*, std::less<>> offered_;  ///< By the model's name for each.
  by_name<std::string> used_;                                 ///< The file's keys.
  problem_list problems_;

  INGOT_DETAIL_NOINLINE bool is_ignored(std::string_view key) const {
    for (const std::string& pattern : options_.ignore)
      if (matches_glob(pattern, key)) return true;
    return false;
  }

  /// Turns a key of the file into the model's name for it; false if it is not to be read.
  INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE bool translate(std::string& key) const {
    if (!key.starts_with(options_.prefix) || is_ignored(key)) return false;
    key.erase(0, options_.prefix.size());
    if (!options_.prefix.empty() && !options_.prefix.ends_with('.') && !key.empty()) {
      if (key[0] != '.') return false;  // "fc" is no prefix of "fc2.weight"
      key.erase(0, 1);
    }
    for (const auto& [from, to] : options_.rename) {
      if (from.empty()) refuse("ingot::load", {"the text to rename is empty"});
      std::string renamed;
      std::string_view rest = key;
      for (std::size_t at = 0; (at = rest.find(from)) != std::string_view::npos;
           rest.remove_prefix(at + from.size()))
        append(renamed, {rest.substr(0, at), to});
      key = renamed.append(rest);
    }
    return !is_ignored(key);
  }

  INGOT_DETAIL_COLD void offer_keys() {
    for (const entry& stored : file_.tensors) {
      std::string name = stored.first;
      if (!translate(name)) used_.try_emplace(stored.first);
      else if (const auto [other, is_new] = offered_.try_emplace(name, &stored); !is_new)
        problems_.add(name, {"the duplicate name of both ", shown(other->second->first), " and ",
                             shown(stored.first)}),
            used_.try_emplace(stored.first);
    }
  }

  INGOT_DETAIL_COLD void offer_tied_keys() {
    for (const auto& [alias, key] : file_.metadata)
      if (const auto stored = file_.tensors.find(key); stored != file_.tensors.end())
        if (std::string name = alias; translate(name)) offered_.try_emplace(name, &*stored);
  }

  /// PyTorch's early files lack a batch norm's counter, and some converters give it an axis.
  static bool is_counter(const load_target& t) {
    return t.shape->rank == 0 && t.memory.name.ends_with("num_batches_tracked");
  }

  INGOT_DETAIL_NOINLINE static bool has_shape(const load_target& t, const std::vector<i64>& sizes) {
    if (is_counter(t) && sizes.size() == 1 && sizes[0] == 1) return true;
    bool same = sizes.size() == t.memory.sizes.size();
    for (std::size_t i = 0; same && i < sizes.size(); ++i) {
      const extent& e = t.shape->axis[i];
      same = t.resizes && !e.is_fixed() ? e.size == 0 || sizes[i] <= e.size
                                        : sizes[i] == t.memory.sizes[i];
    }
    return same;
  }

  INGOT_DETAIL_COLD static std::string shape_text(const load_target& t) {
    std::string text;
    for (std::size_t i = 0; i < t.memory.sizes.size(); ++i) {
      const extent& e = t.shape->axis[i];
      append(text, {i ? ", " : "", t.resizes && !e.is_fixed() ? piece(e.name) : t.memory.sizes[i]});
      if (t.resizes && !e.is_fixed() && e.size) append(text, {" up to a bound of ", e.size});
    }
    return text;
  }

  INGOT_DETAIL_COLD void check_fit(const load_target& t) {
    const stored_tensor& stored = t.source->second;
    if (!stored.lacking.empty())
      return problems_.add(t.memory.name, {"the file has ", stored.lacking, ", which ingot lacks"});
    const char* advice = "";
    if (!has_shape(t, stored.shape)) {
      if (has_shape(t, {stored.shape.rbegin(), stored.shape.rend()}))
        advice = " (it is transposed)";
    } else if (is_float(stored.type) == is_float(t.memory.type) || stored.may_be_real) {
      return;
    } else {
      advice = is_float(stored.type) ? " (float data for an integer tensor)"
                                     : " (integer data for a float tensor)";
    }
    problems_.add(t.memory.name,
                  {"the model has ", name_of(t.memory.type), "[", shape_text(t), "], the file has ",
                   name_of(stored.type), "[", listed(stored.shape), "]", advice});
  }

  /// Whether some key of the file is a missing one behind a prefix.
  INGOT_DETAIL_COLD void suggest_prefix(const load_target& t) {
    const std::string& missing = t.memory.name;
    for (const auto& [key, stored] : file_.tensors) {
      if (key.size() <= missing.size() || !key.ends_with(missing) || !has_shape(t, stored.shape))
        continue;
      const std::string_view prefix(key.data(), key.size() - missing.size());
      if ((missing.empty() || prefix.ends_with('.')) &&
          (!options_.prefix.empty() || !used_.contains(key)))
        return problems_.advise({"try .prefix = \"", shown(prefix), "\""});
    }
  }

 public:
  key_matching(const catalogue& file, const load_options& options)
      : file_(file), options_(options) {}

  /// Sets the `source` of each target that is to be read.
  INGOT_DETAIL_COLD load_result run(std::span<load_target> targets) {
    offer_keys();
    // A lone tensor has no name, and neither has the array of a .npy file.
    if (targets.size() == 1 && offered_.size() == 1 &&
        (targets[0].memory.name.empty() || offered_.begin()->first.empty()))
      offered_.try_emplace(targets[0].memory.name, offered_.begin()->second);
    offer_tied_keys();

    load_result result;
    for (load_target& t : targets) {
      if (is_ignored(t.memory.name)) continue;
      if (const auto found = offered_.find(t.memory.name); found != offered_.end())
        t.source = found->second, used_.try_emplace(t.source->first), check_fit(t);
      else if (t.absent_if_zero) t.is_zeroed = true;
      else if (!is_counter(t)) result.missing.push_back(t.memory.name);
    }
    for (const auto& [key, stored] : file_.tensors)
      if (!used_.contains(key)) result.unexpected.push_back(key);

    if (options_.strict) {
      for (const std::string& key : result.missing)
        problems_.add(key, {key.empty() ? "a lone tensor needs exactly one key of the file"
                                        : "missing: in the model, not in the file"});
      for (const std::string& key : result.unexpected)
        problems_.add(key, {key.empty() ? "a .npy file has one array, so it fits only one tensor"
                                        : "unexpected: in the file, not in the model"});
      for (const load_target& t : targets)
        if (!result.missing.empty() && t.memory.name == result.missing.front()) suggest_prefix(t);
      if (!result.missing.empty() || !result.unexpected.empty())
        problems_.advise({"to skip keys, pass .ignore or .strict = false"});
    }
    problems_.refuse_if_any(file_.name);
    return result;
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI
}  // namespace ingot
