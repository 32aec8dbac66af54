// The examples' reader of pictures, with whichever release of stb is installed.
#include <doctest/doctest.h>

#include "support/folder.hpp"
#include "support/picture.hpp"

TEST_CASE("a picture is scaled, cropped to its centre and normalised") {
  // Red and green are ramps, which a bicubic filter keeps. Blue is stripes, which halving averages.
  constexpr int width = 600, height = 480;
  std::string file = "P6 600 480 255\n";
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      file += {static_cast<char>(x / 4), static_cast<char>(y / 2), static_cast<char>(x % 2 * 200)};
  const support::scratch_folder folder;
  const picture read = read_picture(folder.write("in.ppm", file), height / 2);

  constexpr int left = 38, top = 8;
  for (const int y : {0, 100, 223})
    for (const int x : {0, 57, 223}) {
      CHECK(std::abs((read(0, 0, y, x) * 0.229 + 0.485) * 255 - ((x + left) / 2.0 - 0.25)) < 0.6);
      CHECK(std::abs((read(0, 1, y, x) * 0.224 + 0.456) * 255 - (y + top)) < 0.01);
      CHECK(std::abs((read(0, 2, y, x) * 0.225 + 0.406) * 255 - 100) < 0.01);
    }
}
