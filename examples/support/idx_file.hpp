// Reads the gzipped IDX files that MNIST and Fashion-MNIST come in.
#pragma once

#include <zlib.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

/// An open IDX file of unsigned bytes. Every failure throws, with the path in the message.
class idx_file {
 public:
  explicit idx_file(const std::string& path) : path_(path), file_(gzopen(path.c_str(), "rb")) {
    if (file_ == nullptr) fail(std::strerror(errno));
  }
  idx_file(const idx_file&) = delete;
  idx_file& operator=(const idx_file&) = delete;
  ~idx_file() { gzclose(file_); }

  /// The bytes of all the items, which must each have these extents.
  std::vector<std::uint8_t> read_items(std::initializer_list<unsigned> extents) {
    const std::size_t rank = extents.size() + 1;
    if (read_number() != unsigned_bytes + rank) {
      fail("not an IDX file of bytes with rank " + std::to_string(rank));
    }
    const unsigned count = read_number();
    if (count == 0) fail("it holds no items");
    unsigned item_bytes = 1;
    for (const unsigned expected : extents) {
      if (const unsigned found = read_number(); found != expected) {
        fail("wrong extent: expected " + std::to_string(expected) + ", found " +
             std::to_string(found));
      }
      item_bytes *= expected;
    }

    // Memory grows with what has been read, because a damaged header may claim any count.
    std::vector<std::uint8_t> bytes;
    for (unsigned i = 0; i < count; ++i) {
      bytes.resize(bytes.size() + item_bytes);
      read(&bytes[bytes.size() - item_bytes], item_bytes);
    }
    if (gzgetc(file_) != -1) fail("it holds more data than its header declares");
    check_stream();
    return bytes;
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw std::runtime_error(path_ + ": " + problem);
  }

 private:
  static constexpr unsigned unsigned_bytes = 0x800;  // the magic number, less the rank

  void check_stream() const {
    int code = Z_OK;
    gzerror(file_, &code);
    if (code == Z_ERRNO) fail(std::strerror(errno));
    if (code == Z_BUF_ERROR) fail("the file is truncated");
    if (code != Z_OK) fail("the compressed data is damaged");
  }

  void read(std::uint8_t* to, unsigned count) {
    if (gzread(file_, to, count) == static_cast<int>(count)) return;
    check_stream();
    fail("the file is truncated");
  }

  unsigned read_number() {
    std::uint8_t bytes[4];
    read(bytes, sizeof bytes);
    unsigned number = 0;
    for (const std::uint8_t byte : bytes) number = number << 8 | byte;  // big-endian
    return number;
  }

  std::string path_;
  gzFile file_;
};
