// Lists the members of a zip archive, from its central directory.
#pragma once

#include <ingot/io/npy.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The signatures and lengths of the records, from PKWARE's APPNOTE.
namespace zip {
inline constexpr std::string_view local = "PK\3\4", central = "PK\1\2", end = "PK\5\6",
                                  end64 = "PK\6\6", locator = "PK\6\7";
inline constexpr u64 local_bytes = 30, central_bytes = 46, end_bytes = 22, end64_bytes = 56,
                     locator_bytes = 20;
/// In a field of 32 bits: the value is in the zip64 record.
inline constexpr u64 elsewhere = 0xffffffff;
}  // namespace zip

inline constexpr const char* pickle_advice =
    "it is a PyTorch pickle (.pt, .pth or .bin); convert it in Python: take its state dict from "
    "torch.load(path), and call safetensors.torch.save_file({k: v.contiguous().clone() for k, v in "
    "state.items()}, \"model.safetensors\")";

class zip_directory {
  const byte_source& file_;
  u64 next_ = 0;
  std::string entry_, name_, extra_;  ///< The parts of the present member's record.

  [[noreturn]] INGOT_DETAIL_NOINLINE void corrupt() const {
    refuse(file_.name, {"the zip directory is corrupt"});
  }

  INGOT_DETAIL_NOINLINE std::string record(std::string_view signature, u64 offset,
                                           u64 length) const {
    std::string bytes = file_.text(offset, length);
    if (!bytes.starts_with(signature)) corrupt();
    return bytes;
  }

  /// Replaces each field that is `zip::elsewhere`, in order, from the member's zip64 record.
  void widen(std::string_view extra, std::initializer_list<u64*> fields) const {
    while (extra.size() >= 4 && number_in(extra, 0, 2) != 1)
      extra.remove_prefix(at_most(4 + number_in(extra, 2, 2), extra.size()));
    std::size_t at = 4;
    for (u64* field : fields) {
      if (*field != zip::elsewhere) continue;
      if (at + 8 > extra.size() || at + 4 > number_in(extra, 2, 2)) corrupt();
      *field = number_in(extra, at, 8), at += 8;
    }
  }

 public:
  u64 members = 0;

  INGOT_DETAIL_COLD explicit zip_directory(const byte_source& file) : file_(file) {
    const u64 tail_start = file.size - at_most(file.size, zip::end_bytes + 0xffff);
    const std::string tail = file.text(tail_start, file.size - tail_start);
    const std::size_t at = tail.size() < zip::end_bytes
                               ? std::string::npos
                               : tail.rfind(zip::end, tail.size() - zip::end_bytes);
    if (at == std::string::npos)
      refuse(file.name, {"the zip archive is cut short: its directory is missing"});
    members = number_in(tail, at + 10, 2), next_ = number_in(tail, at + 16, 4);
    if (tail_start + at < zip::locator_bytes) return;
    const std::string locator = file.text(tail_start + at - zip::locator_bytes, zip::locator_bytes);
    if (!locator.starts_with(zip::locator)) return;
    const std::string end = record(zip::end64, number_in(locator, 8, 8), zip::end64_bytes);
    members = number_in(end, 32, 8), next_ = number_in(end, 48, 8);
  }

  /// Moves to the next member, and gives its name.
  INGOT_DETAIL_COLD const std::string& next() {
    entry_ = record(zip::central, next_, zip::central_bytes);
    const u64 name_length = number_in(entry_, 28, 2), extra_length = number_in(entry_, 30, 2);
    name_ = file_.text(next_ += zip::central_bytes, name_length);
    extra_ = file_.text(next_ += name_length, extra_length);
    next_ += extra_length + number_in(entry_, 32, 2);
    return name_;
  }

  /// Where the present member's bytes are.
  INGOT_DETAIL_COLD region content() const {
    const u64 method = number_in(entry_, 10, 2);
    if (number_in(entry_, 8, 2) & 1) refuse(file_.name, {shown(name_), ": it is encrypted"});
    if (method != 0 && method != Z_DEFLATED)
      refuse(file_.name, {shown(name_), ": its compression, method ", method, ", is not deflate"});
    region bytes{
        &file_, number_in(entry_, 42, 4), number_in(entry_, 24, 4), number_in(entry_, 20, 4),
        true,   method == Z_DEFLATED,     number_in(entry_, 16, 4)};
    widen(extra_, {&bytes.size, &bytes.packed_size, &bytes.offset});
    const std::string local = record(zip::local, bytes.offset, zip::local_bytes);
    bytes.offset += zip::local_bytes + number_in(local, 26, 2) + number_in(local, 28, 2);
    file_.require(bytes.offset, bytes.packed_size);
    if (!bytes.deflated && bytes.size != bytes.packed_size) corrupt();
    return bytes;
  }
};

/// macOS keeps the attributes of `x.npy` in `._x.npy`, beside it or under `__MACOSX/`. A key may
/// well start with a dot, as JAX's do.
inline bool names_an_array(std::string_view member) {
  return member.ends_with(".npy") && !member.starts_with("__MACOSX/") &&
         !member.substr(member.rfind('/') + 1).starts_with("._");
}

/// Members that are no arrays are left unread.
INGOT_DETAIL_COLD inline void read_npz(const byte_source& file, catalogue& out) {
  constexpr u64 most_members = 1 << 16, most_header_bytes = 1 << 24;
  zip_directory directory(file);
  if (directory.members > most_members)
    refuse(file.name, {"the archive is over the limit of ", most_members, " members"});
  std::string stranger;
  bool has_pickle = false;
  for (u64 i = 0, header_bytes = 0, packed_bytes = 0; i < directory.members; ++i) {
    std::string name = directory.next();
    if (!names_an_array(name)) {
      has_pickle = has_pickle || name.ends_with("data.pkl");
      if (!name.ends_with('/')) stranger = name;
      continue;
    }
    const region bytes = directory.content();
    packed_bytes += bytes.packed_size;
    if (packed_bytes > file.size) refuse(file.name, {"the archive's members overlap"});
    name.resize(name.size() - 4);
    stored_tensor& t = out.add(file, name);
    t.bytes = bytes;
    npy_header(t, name).read();
    header_bytes += t.header + name.size();
    if (header_bytes > most_header_bytes)
      refuse(file.name, {"the headers are over the limit of ", most_header_bytes, " bytes"});
  }
  if (!out.tensors.empty() || stranger.empty()) return;
  if (has_pickle) refuse(file.name, {pickle_advice});
  refuse(file.name,
         {"the zip archive is not a .npz file: it holds ", shown(stranger), ", and no array"});
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
