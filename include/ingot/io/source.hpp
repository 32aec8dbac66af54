// Reads bytes from a file or from memory, as they are or out of a zip member.
#pragma once

#include <ingot/core/scalar.hpp>
#include <ingot/io/message.hpp>
#include <ingot/system/files.hpp>

#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <utility>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

static_assert(std::endian::native == std::endian::little,
              "ingot: <ingot/io.hpp> needs a little-endian machine");

/// The most that is read or written at once, and so the memory that it takes.
inline constexpr u64 chunk_bytes = 1 << 16;

constexpr u64 at_most(u64 count, u64 limit) { return count < limit ? count : limit; }

/// The little-endian number in some of the bytes.
inline u64 number_in(std::string_view bytes, std::size_t offset, std::size_t length) {
  u64 value = 0;
  std::memcpy(&value, bytes.data() + offset, length);
  return value;
}

class byte_source {
  std::span<const std::byte> memory_;
  mutable std::ifstream file_;

 public:
  const std::string name;
  u64 size = 0;

  explicit byte_source(std::span<const std::byte> bytes)
      : memory_(bytes), name("ingot::load from memory"), size(bytes.size()) {}

  INGOT_DETAIL_COLD explicit byte_source(const std::filesystem::path& path) : name(text_of(path)) {
    std::error_code problem;
    const auto status = std::filesystem::status(path, problem);
    if (status.type() == std::filesystem::file_type::not_found)
      refuse(name, {"the file is missing: no such file or directory"});
    if (!problem && !is_regular_file(status)) refuse(name, {"it is not a regular file"});
    if (!problem) size = std::filesystem::file_size(path, problem);
    if (problem) refuse(name, {"cannot open it: ", problem.message()});
    file_.open(path, std::ios::binary);
    if (!file_) refuse(name, {"cannot open it: ", std::strerror(errno)});
  }

  INGOT_DETAIL_NOINLINE void require(u64 offset, u64 count) const {
    if (offset > size || count > size - offset)
      refuse(name, {"the file is cut short: it has ", size, " bytes, but should have ", count,
                    " from byte ", offset, " on"});
  }

  INGOT_DETAIL_NOINLINE void read(u64 offset, char* out, u64 count) const {
    require(offset, count);
    if (count == 0) return;
    if (!file_.is_open()) std::memcpy(out, memory_.data() + offset, count);
    else if (!file_.seekg(static_cast<std::streamoff>(offset))
                  .read(out, static_cast<std::streamsize>(count)))
      refuse(name, {"cannot read it: ", file_.eof() ? "it became shorter" : std::strerror(errno)});
  }

  /// For a `count` that is known to be small.
  INGOT_DETAIL_NOINLINE std::string text(u64 offset, u64 count) const {
    std::string out(count, '\0');
    read(offset, out.data(), count);
    return out;
  }
};

/// A run of bytes in a source.
struct region {
  const byte_source* source;
  u64 offset;
  u64 size;  ///< After inflating.
  u64 packed_size = 0;
  bool in_zip = false, deflated = false;
  u64 crc = 0;
};

/// Reads a region from its start. Reaching the end of a zip member checks its size and its CRC.
class region_reader {
  const region& from_;
  const std::string subject_;
  u64 done_ = 0, consumed_ = 0;
  uLong crc_ = 0;
  z_stream stream_{};
  std::unique_ptr<char[]> packed_;

  /// Gives fewer than `count` bytes only at the end of the stream.
  u64 inflate_into(char* out, u64 count) {
    stream_.next_out = reinterpret_cast<Bytef*>(out), stream_.avail_out = static_cast<uInt>(count);
    for (int status = Z_OK; stream_.avail_out > 0 && status != Z_STREAM_END;) {
      if (stream_.avail_in == 0) {
        const u64 more =
            at_most(from_.packed_size - consumed_, at_most(512 + consumed_, chunk_bytes));
        from_.source->read(from_.offset + consumed_, packed_.get(), more);
        stream_.next_in = reinterpret_cast<Bytef*>(packed_.get());
        stream_.avail_in = static_cast<uInt>(more), consumed_ += more;
      }
      status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END)
        refuse(subject_, {"the compressed data is corrupt or cut short"});
    }
    return count - stream_.avail_out;
  }

 public:
  region_reader(const region& from, std::string_view key)
      : from_(from), subject_(spelled({from.source->name, key.empty() ? "" : ": ", shown(key)})) {
    if (!from.deflated) return;
    packed_.reset(new char[chunk_bytes]);
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) refuse(subject_, {"zlib cannot start"});
  }
  region_reader(const region_reader&) = delete;
  region_reader& operator=(const region_reader&) = delete;
  ~region_reader() {
    if (from_.deflated) inflateEnd(&stream_);
  }

  const std::string& subject() const { return subject_; }
  u64 position() const { return done_; }

  /// At most `chunk_bytes`.
  INGOT_DETAIL_NOINLINE void read(char* out, u64 count) {
    if (count > from_.size - done_)
      refuse(subject_, {"it is cut short: it ends after ", from_.size, " bytes"});
    if (!from_.deflated) from_.source->read(from_.offset + done_, out, count);
    else if (inflate_into(out, count) < count)
      refuse(subject_, {"it inflates to less than its declared size of ", from_.size, " bytes"});
    done_ += count;
    if (!from_.in_zip || count == 0) return;
    crc_ = crc32(crc_, reinterpret_cast<const Bytef*>(out), static_cast<uInt>(count));
    if (done_ < from_.size) return;
    if (char extra = 0; from_.deflated && inflate_into(&extra, 1) > 0)
      refuse(subject_, {"it inflates past its declared size of ", from_.size, " bytes"});
    if (crc_ != from_.crc) refuse(subject_, {"it fails its CRC check, so the file is corrupt"});
  }

  INGOT_DETAIL_NOINLINE std::string text(u64 count) {
    std::string out(count, '\0');
    read(out.data(), count);
    return out;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
