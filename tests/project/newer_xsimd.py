"""An xsimd that is newer than ingot keeps its dispatch: newer_xsimd.py COMMAND...

The copy has a higher version. Then, as each real release has, it gets a new header.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from symbols import symbols_of

ROOT = Path(__file__).resolve().parents[2]
BARE = [word for word in sys.argv[1:] if not word.endswith("/generated")]
SOURCE = """
#include <ingot/ingot.hpp>
#include <xsimd/xsimd.hpp>  // The user's own copy must still be whole.
static_assert(XSIMD_VERSION_MAJOR == 99 && xsimd::batch<float>::size == 4);
void twice(ingot::tensor<float, 100000>& x) { x = x + x; }
"""


def require_dispatch(*folders):
    command = [*BARE, *(f"-I{each}" for each in folders), "-w"]
    symbols = symbols_of(SOURCE, command)
    for isa in ["sse2", "avx2", "avx512"]:
        kernel = f"with_{isa}::entries::loop_nest"
        assert any(kernel in name for name in symbols), f"there is no kernel for {isa}"
    assert any(re.search(r"batch<float, \w+::fma3<\w+::avx2>", name) for name in symbols)


read = subprocess.check_output(
    [*BARE, "-M", "-xc++", "-"], input="#include <xsimd/xsimd.hpp>", text=True
)
original = Path(re.findall(r"\S+/xsimd(?=/xsimd.hpp)", read)[0])
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    copy = Path(shutil.copytree(original, folder / "newer/xsimd"))
    config = copy / "config/xsimd_config.hpp"
    config.write_text(re.sub(r"(define XSIMD_VERSION_MAJOR) \d+", r"\1 99", config.read_text()))
    require_dispatch(copy.parent)

    (copy / "types/xsimd_batch.hpp").rename(copy / "types/xsimd_moved.hpp")
    (copy / "types/xsimd_batch.hpp").write_text(
        '#ifndef XSIMD_NEW_HPP\n#define XSIMD_NEW_HPP\n#include "xsimd_moved.hpp"\n#endif\n'
    )
    listed = folder / "lists/ingot_xsimd_macros.inc"
    generate = [sys.executable, str(ROOT / "tools/xsimd_macros.py"), str(listed)]
    subprocess.check_call([*generate, *BARE, f"-I{copy.parent}"])
    require_dispatch(copy.parent, listed.parent)

    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(app CXX)\nadd_subdirectory({ROOT} ingot)\n"
    )
    others = [word.removeprefix("-isystem") for word in BARE if word.startswith("-isystem")]
    folders = ";".join([str(copy.parent), *others])
    configure = ["cmake", "-G", "Ninja", "-S", name, "-B", f"{name}/build"]
    subprocess.check_call([*configure, f"-DINGOT_DEPENDENCY_DIRS={folders}"])
    require_dispatch(copy.parent, folder / "build/ingot/ingot-generated")
