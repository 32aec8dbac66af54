"""Builds the README's model for other platforms, with CMake from an installed ingot, and holds each
to Linux's loss: crossing.py WAY VERSION DEPENDENCY_DIR..."""

import re
import subprocess

from ways import CMAKE, MODEL, ROOT, WAY, elsewhere, install, run, write

WINDOWS = ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_SYSTEM_PROCESSOR=AMD64"]
WINDOWS += ["-DCMAKE_EXE_LINKER_FLAGS=-static"]
MINGW = ["cmake", *WINDOWS, "-DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix"]
CLANG = ["cmake", *WINDOWS, "-DCMAKE_CXX_COMPILER=clang++-19"]
CLANG += ["-DCMAKE_CXX_COMPILER_TARGET=x86_64-w64-mingw32"]
EMSCRIPTEN = ["emcmake", "cmake"]
ARM = ["cmake", "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=arm"]
ARM += ["-DCMAKE_CXX_COMPILER=arm-linux-gnueabihf-g++", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
# The target, how to configure, the flags, how to run, the file's ending and the instruction set.
BUILDS = {
    "windows_and_web": [
        ("windows", MINGW, "-O2", "wine", ".exe", "sse2|avx2|avx512"),
        ("wasm", EMSCRIPTEN, "-O2 -msimd128 -fwasm-exceptions", "node", ".js", "wasm"),
    ],
    "more_platforms": [
        ("windows", MINGW, "-O0 -g", "wine", ".exe", "sse2|avx2|avx512"),
        ("windows-clang", CLANG, "-O2 -pthread", "wine", ".exe", "sse2|avx2|avx512"),
        ("scalar", EMSCRIPTEN, "-O0 -fwasm-exceptions", "node", ".js", "scalar"),
        ("wasm", EMSCRIPTEN, "-O2 -msimd128 -fwasm-exceptions -ffast-math", "node", ".js", "wasm"),
        ("armv7", ARM, "-O2", "qemu-arm", "", "scalar"),
        ("armv7", ARM, "-O2 -mfpu=neon-vfpv4 -ffast-math", "qemu-arm", "", r"arm32\+neon"),
    ],
}


def check_msvc_is_refused():
    command = ["g++", "-E", "-D_MSC_VER=1940", f"-I{ROOT}/include", "include/ingot/tensor.hpp"]
    errors = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr
    assert errors.count(" error: ") == 1 and "use clang-cl" in errors, errors


def main():
    check_msvc_is_refused()
    with elsewhere():
        found = f"-Dingot_DIR={install()}/share/cmake/ingot"
        naming = 'int main() { std::printf("set: %s\\n", cpu_isa().data());'
        write("main.cpp", MODEL.replace("int main() {", naming))
        write(
            "CMakeLists.txt",
            f"""{CMAKE}
            find_package(ingot REQUIRED)
            add_executable(app main.cpp)
            target_link_libraries(app PRIVATE ingot::ingot)
            """,
        )

        def build(folder, configure, flags):
            run(*configure, "-Sapp", f"-B{folder}", "-GNinja", found, f"-DCMAKE_CXX_FLAGS={flags}")
            run("cmake", "--build", folder)

        def loss_in(printed):
            return float(re.findall(r"loss: (\S+)", printed)[0])

        build("linux", ["cmake"], "-DINGOT_ISAS=sse2")
        expected = loss_in(run("linux/app"))
        for i, (target, configure, flags, runner, ending, isa) in enumerate(BUILDS[WAY]):
            with_target = [ROOT / "tools/with_target", target]
            build(f"build{i}", [*with_target, *configure], flags)
            printed = run(*with_target, runner, f"build{i}/app{ending}")
            print(target, flags, *printed.split())
            assert re.search(f"^set: ({isa})$", printed, re.MULTILINE), printed
            assert abs(loss_in(printed) - expected) < 1e-5, (expected, printed)


if __name__ == "__main__":
    main()
