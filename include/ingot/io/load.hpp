// `load`: fills a tensor, a model or an optimiser from a weight file.
#pragma once

#include <ingot/function/walk.hpp>
#include <ingot/io/match.hpp>
#include <ingot/io/open.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// Reads everything twice, so that it needs no second copy of the model to undo a failure: the
/// first time it only checks.
INGOT_DETAIL_COLD inline load_result load_into(std::span<load_target> targets,
                                               const catalogue& file, const load_options& options) {
  load_result result = key_matching(file, options).run(targets);
  enum class step : std::uint8_t { check, reserve, write };
  for (const step now : {step::check, step::reserve, step::write}) {
    problem_list problems;
    for (load_target& t : targets) {
      if (t.is_zeroed && now == step::reserve)
        t.memory.data = t.reserve(t.storage, t.memory.sizes.data(), t.fresh);
      if (t.is_zeroed && now == step::write) {
        std::memset(t.memory.data, 0, t.memory.bytes());
        t.commit(t.storage, t.memory.sizes.data(), t.fresh);
      }
      if (!t.source) continue;
      const auto& [key, stored] = *t.source;
      t.memory.sizes = {stored.shape.data(), t.memory.sizes.size()};
      if (now == step::reserve) t.memory.data = t.reserve(t.storage, stored.shape.data(), t.fresh);
      else if (const std::string misfit = read_elements(stored, key, t.memory); !misfit.empty())
        problems.add(key.empty() ? t.memory.name : key,
                     {"the value ", misfit, " does not fit ", name_of(t.memory.type)});
      else if (now == step::write) t.commit(t.storage, stored.shape.data(), t.fresh);
    }
    problems.refuse_if_any(file.name);
  }
  return result;
}

/// One of these serves every tensor of a type, whatever model it is in.
template <class Storage>
struct storage_steps {
  static char* reserve(void* storage, const i64* sizes, shared_memory& fresh) {
    return reinterpret_cast<char*>(static_cast<Storage*>(storage)->reserve(sizes, fresh));
  }
  static void commit(void* storage, const i64* sizes, shared_memory& fresh) {
    static_cast<Storage*>(storage)->commit(sizes, fresh);
  }
};

struct target_list {
  std::vector<load_target> all;

  INGOT_DETAIL_NOINLINE void add(std::string_view name, dtype type, const extents& shape,
                                 const i64* sizes, const i64* strides, bool resizes,
                                 bool absent_if_zero, const void* storage,
                                 decltype(load_target::reserve) reserve,
                                 decltype(load_target::commit) commit) {
    all.push_back(
        {{std::string(name), type, {sizes, static_cast<std::size_t>(shape.rank)}, strides, nullptr},
         &shape,
         resizes,
         absent_if_zero,
         const_cast<void*>(storage),
         reserve,
         commit});
  }

  template <class X>
  void operator()(std::string_view name, X& x) {
    constexpr bool writable = is_writable<X>;  // Or g++ 16 would explain the concept at length.
    static_assert(writable, "ingot::load: the target is const, or a view of const elements");
    if constexpr (writable) {
      using steps = storage_steps<storage_of<X>>;
      const auto& storage = access::storage(x);
      add(name, element_type_of<X>, extents_in<X>, storage.shape.values, storage.strides(),
          is_tensor<X>, absent_if_zero<X>, &storage, &steps::reserve, &steps::commit);
    }
  }
};

template <class Target, class From>
load_result load_from(Target& target, const From& from, const load_options& options) {
  target_list targets;
  for_each_tensor(targets, target);
  catalogue file;
  open_weights(from, file);
  return load_into(targets.all, file, options);
}

/// A variable, or a view of one. Anything else would be filled and then thrown away.
template <class X>
concept loadable = is_view<X> || (std::is_lvalue_reference_v<X> && (is_tensor<X> || is_model<X>));

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Fills `target` from a safetensors, .npy or .npz file, a JSON state dict, an index of shards, or
/// a folder. If anything does not fit it throws, and changes nothing.
template <detail::loadable Target>
load_result load(Target&& target, const std::filesystem::path& path,
                 const load_options& options = {}) {
  return detail::load_from(target, path, options);
}

/// The same, from a file's bytes.
template <detail::loadable Target>
load_result load(Target&& target, std::span<const std::byte> bytes,
                 const load_options& options = {}) {
  return detail::load_from(target, bytes, options);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
