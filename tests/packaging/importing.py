"""Installs the importer outside the checkout, and follows the manual's recipes for builds with it.

It takes the arguments of ways.py.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from ways import CMAKE, ROOT, VERSION, WAY, checkout, cmake, elsewhere, install, publish, run, write

MAIN = r"""
#include <cstdio>
#include <ingot/io.hpp>

#include "net.hpp"

int main() {
  net model;
  ingot::load(model, WEIGHTS);
  ingot::tensor<float, net::batch, 2> x(net::batch(1));
  x(0, 0) = 1;
  x(0, 1) = -2;
  const auto y = ingot::freeze(model, x)(x);
  std::printf("%g %g", y(0, 0), y(0, 1));
}
"""
WRITE_MODEL = """
import onnx, sys
onnx.save(onnx.parser.parse_model(sys.argv[1]), "app/model.onnx")
"""
# The program is about the build, so it has the cheapest kernels.
QUICK = "-DINGOT_ISAS=sse2"


def write_model(activation, bias):
    text = f"""
    <ir_version: 8, opset_import: ["" : 17]>
    tiny (float[batch, 2] x) => (float[batch, 2] y)
    <float[2, 2] weight = {{5, 1, 2, 3}}, float[2] bias = {{{bias}, 0}}> {{
      sum = Gemm<transB = 1>(x, weight, bias)
      y = {activation}(sum)
    }}"""
    run("venv/bin/python", "-c", WRITE_MODEL, text)


def pip_install(requirement):
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python"]
    run(*pip, "install", "--no-compile", requirement)
    assert f"Version: {VERSION}\n" in run(*pip, "show", "ingot-import")
    assert list(Path("venv").glob("lib/*/site-packages/ingot_import/py.typed"))


def recipe(language):
    page = (ROOT / "docs/installation.md").read_text()
    blocks = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    (block,) = (each for each in blocks if "model.onnx" in each)
    return block


def follow_the_model(build):
    """`build` returns the program's path. The second model has another header and other weights."""
    write("main.cpp", MAIN)
    for activation, bias, wanted in [("Relu", 0.5, "3.5 0"), ("Abs", 1.5, "4.5 4")]:
        write_model(activation, bias)
        printed = run(build())
        assert printed == wanted, printed
    assert "no work to do" in run("ninja", "-C", "app/build")


def with_find_package():
    source = checkout()
    before = set(source.rglob("*"))
    pip_install(source.resolve())
    assert set(source.rglob("*")) == before, "pip left files in the checkout"
    shutil.rmtree(source)
    write("CMakeLists.txt", f"{CMAKE}find_package(ingot REQUIRED)\n{recipe('cmake')}")
    options = [f"-DCMAKE_PREFIX_PATH={install()}", f"-DCMAKE_CXX_FLAGS={QUICK}"]
    follow_the_model(lambda: cmake(*options))


def with_fetch_content():
    """The model is a library without sources, in a folder of its own."""
    url = publish(checkout(), "v1")
    pip_install(f"git+{url}@v1")
    write(
        "CMakeLists.txt",
        f"""{CMAKE}
        include(FetchContent)
        FetchContent_Declare(ingot GIT_REPOSITORY {url} GIT_TAG v1)
        FetchContent_MakeAvailable(ingot)
        add_subdirectory(model)
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE model)
        """,
    )
    write(
        "model/CMakeLists.txt",
        """
        add_library(model INTERFACE)
        ingot_import(model MODEL ../model.onnx NAME net)
        target_link_libraries(model INTERFACE ingot::ingot z)
        target_compile_definitions(model INTERFACE WEIGHTS="${net_WEIGHTS}")
        """,
    )
    follow_the_model(lambda: cmake(f"-DCMAKE_CXX_FLAGS={QUICK}"))


def with_meson():
    """Then --check finds the installed headers through pkg-config."""
    url = publish(checkout(), "v1").replace("///", "//localhost/")  # pip 23 wants a host after @
    pip_install(f"ingot-import[check] @ git+{url}@v1")
    shutil.rmtree("ingot")
    os.environ["PKG_CONFIG_PATH"] = str(install() / "share/pkgconfig")
    write("meson.build", f"project('app', 'cpp')\n{recipe('meson')}")

    def build():
        if not Path("app/build").exists():
            options = ["--buildtype=plain", "-Dcpp_std=c++20", f"-Dcpp_args={QUICK}"]
            run("meson", "setup", *options, "app/build", "app")
        run("ninja", "-C", "app/build")
        return "app/build/app"

    follow_the_model(build)
    os.environ.pop("INGOT_FLAGS", None)
    run("ingot-import", "app/model.onnx", "--name", "net", "--out", "checked", "--check")


with elsewhere():
    os.environ["PATH"] = f"{Path('venv/bin').resolve()}:{os.environ['PATH']}"
    {way.__name__: way for way in (with_find_package, with_fetch_content, with_meson)}[WAY]()
