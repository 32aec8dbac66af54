// `save`: writes a tensor, a model or an optimiser as safetensors, .npy or .npz.
#pragma once

#include <ingot/function/walk.hpp>
#include <ingot/io/elements.hpp>
#include <ingot/io/npz.hpp>
#include <ingot/io/replace.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// Appends little-endian numbers, each given with its length in bytes.
INGOT_DETAIL_NOINLINE inline void append_numbers(
    std::string& out, std::initializer_list<std::pair<u64, std::size_t>> all) {
  for (const auto& [value, length] : all) out.append(reinterpret_cast<const char*>(&value), length);
}

inline void write_tensor(const tensor_memory& t, replacement_file& out) {
  write_elements(t, [&](std::string_view bytes) { out.write(bytes); });
}

/// The widest types come first, which leaves every tensor aligned. Names are C++ identifiers, so
/// none needs escaping.
INGOT_DETAIL_COLD inline void write_safetensors(std::span<const tensor_memory> all,
                                                replacement_file& out) {
  constexpr int widths[] = {8, 4, 2, 1};
  std::string header = R"({"__metadata__":{"format":"pt"})", length;
  u64 end = 0;
  for (const int width : widths)
    for (const tensor_memory& t : all) {
      if (size_of(t.type) != width) continue;
      append(header,
             {",\"", t.name, R"(":{"dtype":")", names_of(t.type).in_safetensors, R"(","shape":[)",
              listed(t.sizes, ","), R"(],"data_offsets":[)", end, ",", end + t.bytes(), "]}"});
      end += t.bytes();
    }
  header.append("}").append((8 - header.size() % 8) % 8, ' ');
  append_numbers(length, {{header.size(), 8}});
  out.write(length), out.write(header);
  for (const int width : widths)
    for (const tensor_memory& t : all)
      if (size_of(t.type) == width) write_tensor(t, out);
}

/// Version 1, padded so that the elements start at a multiple of 64.
INGOT_DETAIL_COLD inline std::string npy_header_for(const tensor_memory& t) {
  std::string dict = spelled({"{'descr': '", size_of(t.type) == 1 ? "|" : "<",
                              names_of(t.type).in_numpy, "', 'fortran_order': False, 'shape': (",
                              listed(t.sizes), t.sizes.size() == 1 ? ",), }" : "), }"});
  dict.append(63 - (10 + dict.size()) % 64, ' ').append("\n");
  std::string header(npy_magic);
  append_numbers(header, {{1, 1}, {0, 1}, {dict.size(), 2}});
  return header.append(dict);
}

/// Members are stored, and always have zip64 records. The date is fixed, so equal tensors give
/// equal files.
INGOT_DETAIL_COLD inline void write_npz(std::span<const tensor_memory> all, replacement_file& out) {
  constexpr u64 version = 45, utf8_names = 1 << 11, first_day_of_1980 = 1 << 5 | 1;
  std::string directory;
  for (const tensor_memory& t : all) {
    const std::string name = spelled({t.name, ".npy"}), header = npy_header_for(t);
    uLong crc = 0;
    const auto add_to_crc = [&](std::string_view bytes) {
      crc =
          crc32(crc, reinterpret_cast<const Bytef*>(bytes.data()), static_cast<uInt>(bytes.size()));
    };
    add_to_crc(header), write_elements(t, add_to_crc);
    const u64 size = header.size() + t.bytes();

    std::string shared, local(zip::local);
    append_numbers(shared, {{version, 2},
                            {utf8_names, 2},
                            {0, 2},
                            {0, 2},
                            {first_day_of_1980, 2},
                            {crc, 4},
                            {zip::elsewhere, 4},
                            {zip::elsewhere, 4},
                            {name.size(), 2}});
    append_numbers(local.append(shared), {{20, 2}});
    append_numbers(local.append(name), {{1, 2}, {16, 2}, {size, 8}, {size, 8}});
    append_numbers(directory.append(zip::central), {{version, 2}});
    append_numbers(directory.append(shared),
                   {{28, 2}, {0, 2}, {0, 2}, {0, 2}, {0, 4}, {zip::elsewhere, 4}});
    append_numbers(directory.append(name),
                   {{1, 2}, {24, 2}, {size, 8}, {size, 8}, {out.size(), 8}});
    out.write(local), out.write(header), write_tensor(t, out);
  }

  const u64 start = out.size(), length = directory.size(), count = all.size();
  if (count > 0) {  // NumPy knows an empty archive only by the plain record at its start.
    append_numbers(directory.append(zip::end64), {{zip::end64_bytes - 12, 8},
                                                  {version, 2},
                                                  {version, 2},
                                                  {0, 8},
                                                  {count, 8},
                                                  {count, 8},
                                                  {length, 8},
                                                  {start, 8}});
    append_numbers(directory.append(zip::locator), {{0, 4}, {start + length, 8}, {1, 4}});
  }
  append_numbers(directory.append(zip::end), {{0, 4},
                                              {at_most(count, 0xffff), 2},
                                              {at_most(count, 0xffff), 2},
                                              {at_most(length, zip::elsewhere), 4},
                                              {at_most(start, zip::elsewhere), 4},
                                              {0, 2}});
  out.write(directory);
}

INGOT_DETAIL_COLD inline void save_all(std::span<const tensor_memory> all,
                                       const std::filesystem::path& path) {
  std::string ending = text_of(path.extension());
  for (char& c : ending) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const bool npy = ending == ".npy", npz = ending == ".npz";
  if (ending == ".json")
    refuse(text_of(path),
           {"save writes one file of binary data, not an index of shards or other JSON"});
  if (npy && all.size() != 1)
    refuse(text_of(path),
           {"a .npy file holds one tensor, not ", all.size(), "; use .npz or .safetensors"});
  for (const tensor_memory& t : all)
    if ((npy || npz) && names_of(t.type).in_numpy.empty())
      refuse(text_of(path), {t.name, ": NumPy has no ", name_of(t.type), "; use .safetensors"});

  replacement_file out(path);
  if (npy) out.write(npy_header_for(all[0])), write_tensor(all[0], out);
  else if (npz) write_npz(all, out);
  else write_safetensors(all, out);
  out.commit();
}

struct source_list {
  std::vector<tensor_memory> all;

  INGOT_DETAIL_NOINLINE void add(std::string_view name, dtype type, std::size_t rank,
                                 const argument& a) {
    all.push_back(
        {std::string(name.empty() ? "tensor" : name), type, {a.sizes, rank}, a.strides, a.data});
  }

  template <class X>
  void operator()(std::string_view name, const X& x) {
    add(name, element_type_of<X>, rank_of<X>, argument_of(access::storage(x)));
    if constexpr (absent_if_zero<X>)
      if (const tensor_memory& t = all.back();
          std::string_view(t.data, t.bytes()).find_first_not_of('\0') == std::string_view::npos)
        all.pop_back();
  }
};

template <class X>
concept savable = expression<X> || is_model<X>;

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Writes .npy or .npz if the path ends so, and otherwise safetensors. If it fails, the path keeps
/// what it had.
template <detail::savable Source>
void save(const Source& source, const std::filesystem::path& path) {
  if constexpr (expression<Source> && !detail::is_stored<Source>) {
    save(let(source), path);
  } else {
    detail::source_list tensors;
    for_each_tensor(tensors, source);
    detail::save_all(tensors.all, path);
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
