// Writes a file so that a reader, or a crash, finds either all of the old one or all of the new.
#pragma once

#include <ingot/io/source.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The bytes go to a new file beside the path, which takes its place in `commit`.
class replacement_file {
  const std::string name_;
  std::filesystem::path path_, temporary_;
  std::FILE* file_ = nullptr;
  u64 size_ = 0;

  void discard() {
    if (file_) std::fclose(std::exchange(file_, nullptr));
    if (std::error_code ignored; !temporary_.empty()) {
      // Windows does not remove a file that is read-only.
      permissions(temporary_, std::filesystem::perms::owner_all, ignored);
      remove(temporary_, ignored);
    }
    temporary_.clear();
  }

  /// Cleans up first, since without exceptions no destructor will run.
  [[noreturn]] INGOT_DETAIL_NOINLINE void give_up(const std::string& cause) {
    discard();
    refuse(name_, {"cannot write it: ", cause});
  }

  /// A link keeps pointing where it did, and the file behind it is replaced.
  void follow_links() {
    std::error_code problem;
    for (int links = 0; is_symlink(path_, problem); ++links) {
      path_ = path_.parent_path() / read_symlink(path_, problem);
      if (problem || links == 40) give_up("its symbolic links lead nowhere");
    }
  }

 public:
  INGOT_DETAIL_COLD explicit replacement_file(const std::filesystem::path& path)
      : name_(text_of(path)), path_(path) {
    follow_links();
    std::error_code problem;
    const auto old = status(path_, problem);
    if (exists(old) && !is_regular_file(old)) give_up("it is not a regular file");
    file_ = create_temporary_file(path_.parent_path(), temporary_);
    if (!file_) give_up(std::strerror(errno));
    if (exists(old)) permissions(temporary_, old.permissions(), problem);
  }
  replacement_file(const replacement_file&) = delete;
  replacement_file& operator=(const replacement_file&) = delete;
  ~replacement_file() { discard(); }

  u64 size() const { return size_; }

  INGOT_DETAIL_NOINLINE void write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size())
      give_up(std::strerror(errno));
    size_ += bytes.size();
  }

  INGOT_DETAIL_COLD void commit() {
    if (!flush_to_disk(file_)) give_up(std::strerror(errno));
    if (std::fclose(std::exchange(file_, nullptr)) != 0) give_up(std::strerror(errno));
    std::error_code problem;
    rename(temporary_, path_, problem);
    if (problem) give_up(problem.message());
    temporary_.clear();
    flush_names(path_.parent_path());
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
