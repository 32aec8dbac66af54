"""Builds and runs the README's model outside the checkout: ways.py WAY VERSION DEPENDENCY_DIR...

Git may reach only local repositories. Those of xsimd and Boost.PFR are made from the headers at
hand, and stand in for the upstream ones that the wraps name.
"""

import configparser
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WAY, VERSION, *DEPENDENCY_DIRS = sys.argv[1:]
MODEL = re.findall(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[0]
# Past the default limit of either compiler, as a loop or in all.
MODEL += """
constexpr int long_loop() {
  int odd = 0;
  for (int i = 0; i < 1'100'000; ++i) odd += i & 1;
  return odd;
}
static_assert(long_loop() == 550'000 && ingot::detail::limits_are_raised);
"""
CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(app CXX)\n"


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def write(name, text):
    Path("app", name).parent.mkdir(parents=True, exist_ok=True)
    Path("app", name).write_text(text)


def copy(source, names, target):
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (source / name).is_dir() else shutil.copy)(source / name, target / name)


def publish(folder, tag):
    """Makes a repository of a folder, and returns its URL."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"], ["tag", tag]):
        run(*git, *command, cwd=folder)
    return folder.resolve().as_uri()


def checkout():
    """Copies this checkout as it stands, and returns the copy's folder."""
    names = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0")
    copy(ROOT, [name for name in names if (ROOT / name).is_file()], Path("ingot"))
    return Path("ingot")


def mirror_dependencies():
    for name, parts in {"xsimd": ["xsimd"], "boost-pfr": ["boost/pfr", "boost/pfr.hpp"]}.items():
        wrap = configparser.ConfigParser()
        wrap.read(ROOT / f"subprojects/{name}.wrap")
        for folder in [Path(each) for each in DEPENDENCY_DIRS if Path(each, parts[0]).is_dir()][:1]:
            copy(folder, parts, Path(name, "include"))
            url = publish(Path(name), wrap["wrap-git"]["revision"])
            run("git", "config", "--global", f"url.{url}.insteadOf", wrap["wrap-git"]["url"])


def install():
    """Returns the prefix. The sources are then gone, so nothing can point into them."""
    source, prefix = checkout(), Path("prefix").resolve()
    run("meson", "setup", source / "build", source, f"--prefix={prefix}")
    run("meson", "install", "-C", source / "build")
    shutil.rmtree(source)
    return prefix


def cmake(*options):
    run("cmake", "-S", "app", "-B", "app/build", "-G", "Ninja", *options)
    run("cmake", "--build", "app/build", "-j1")
    return "app/build/app"


def pkg_config():
    os.environ["PKG_CONFIG_PATH"] = str(install() / "share/pkgconfig")
    major, minor, patch = map(int, run("pkg-config", "--modversion", "ingot").split("."))
    write(
        "main.cpp", f"{MODEL}static_assert(INGOT_VERSION == {major * 10000 + minor * 100 + patch});"
    )
    flags = "-std=c++20 -O2 -fno-exceptions -fno-rtti "
    flags += "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror "
    flags += run("pkg-config", "--cflags", "--libs", "ingot")
    family = "clang" if "clang" in os.environ["CXX"] else "gcc"
    flags += run("pkg-config", f"--variable={family}_limits", "ingot")
    run(*shlex.split(os.environ["CXX"]), "app/main.cpp", *shlex.split(flags), "-o", "app/app")
    return "app/app"


def find_package():
    """Two source files have the model, one of them in a shared library."""
    prefix = install().rename("moved").resolve()
    write("library.cpp", MODEL.replace("int main()", "void in_library()"))
    write(
        "main.cpp", MODEL.replace("int main() {", "void in_library();\nint main() { in_library();")
    )
    write(
        "CMakeLists.txt",
        f"""{CMAKE}
        find_package(ingot 99 QUIET)
        if(ingot_FOUND)
          message(FATAL_ERROR "an older version was taken for a newer one")
        endif()
        find_package(ingot {VERSION} REQUIRED)
        add_library(model SHARED library.cpp)
        target_link_libraries(model PUBLIC ingot::ingot)
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE model)
        """,
    )
    return cmake(f"-DCMAKE_PREFIX_PATH={prefix}")


def meson_wrap():
    write(
        "subprojects/ingot.wrap",
        f"[wrap-git]\nurl = {publish(checkout(), 'v1')}\nrevision = v1\n"
        "[provide]\ndependency_names = ingot\n",
    )
    write(
        "meson.build",
        "project('app', 'c', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])\n"
        "executable('app', 'main.cpp', 'other.c', c_args: '-Werror',\n"
        "           dependencies: dependency('ingot'))\n",
    )
    write("other.c", "int other;\n")
    run("meson", "setup", "--force-fallback-for=ingot", "app/build", "app")
    run("ninja", "-C", "app/build")
    return "app/build/app"


def fetch_content():
    write(
        "CMakeLists.txt",
        f"""{CMAKE}
        include(FetchContent)
        FetchContent_Declare(ingot GIT_REPOSITORY {publish(checkout(), "v1")} GIT_TAG v1)
        FetchContent_MakeAvailable(ingot)
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE ingot::ingot)
        """,
    )
    return cmake()


@contextmanager
def elsewhere():
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_GLOBAL": f"{scratch}/gitconfig"}
        run("git", "config", "--global", "safe.directory", str(ROOT))
        mirror_dependencies()
        yield


def main():
    with elsewhere():
        write("main.cpp", MODEL)
        ways = (pkg_config, find_package, meson_wrap, fetch_content)
        printed = run({way.__name__: way for way in ways}[WAY]())

    # An untrained model's loss is that of a guess among ten classes.
    losses = [float(loss) for loss in re.findall(r"loss: (\S+)", printed)]
    assert len(losses) == (2 if WAY == "find_package" else 1), printed
    assert all(0 < loss < math.log(10) / 2 for loss in losses), printed
    print(printed)


if __name__ == "__main__":
    main()
