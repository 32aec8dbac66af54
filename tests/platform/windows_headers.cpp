// The headers after <windows.h> with all its macros, and OpenCL through Windows's own library.
#include <doctest/doctest.h>

#include <windows.h>

// Microsoft's SDK has these too.
#define small char
#undef min
#undef max
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

#include <ingot/tensor.hpp>
#include <ingot/ingot.hpp>
#include <ingot/io.hpp>
#include <ingot/eigen.hpp>
#include <ingot/opencl.hpp>
#include <ingot/device.hpp>

#if !defined(near) || !defined(far) || !defined(interface) || !defined(small) || !defined(min) || \
    !defined(max)
#error "a macro of the user's is gone"
#endif

#include "support/folder.hpp"

using namespace ingot;

TEST_CASE("OpenCL runs, and keeps its kernels in a folder of any name") {
  const support::scratch_folder folder;
  const std::filesystem::path cache = folder / "данные";
  REQUIRE(_wputenv_s(L"LOCALAPPDATA", cache.c_str()) == 0);
  constexpr function f = [](const auto& x) { return (max)(matmul(x, x)); };
  const tensor<float, 2, 2> x{{1, 2}, {3, 4}};
  CHECK(item(prepare(opencl{}, f, x)(x)) == 22);
  CHECK(std::filesystem::directory_iterator(cache / "ingot")->path().extension() == ".bin");
}
