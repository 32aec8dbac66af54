// A folder for one test's files.
#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

namespace support {

class scratch_folder {
  std::filesystem::path path_;

 public:
  scratch_folder() {
    do
      path_ = std::filesystem::temp_directory_path() /
              ("ingot-" + std::to_string(std::random_device()()));
    while (!create_directory(path_));
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    create_directories((*this / name).parent_path());
    std::ofstream(*this / name, std::ios::binary) << bytes;
    return *this / name;
  }

  std::string read(const std::string& name) const {
    std::ifstream file(*this / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  long files() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }
};

}  // namespace support
