# Installs what tools/run needs: Debian packages system-wide, and everything else under .deps/.
# shellcheck shell=bash disable=SC2154  # sourced by tools/run, which sets $root

# Environments record their own paths, which must not lead through a link.
deps=$(realpath -m "$root/.deps")

# Messages go to stderr, because the stdout of `tools/run flags` is read by programs.
say() { echo "tools/run: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# need_packages PACKAGE...: installs those of these Debian packages that are missing.
need_packages() {
  if ! have apt-get; then
    say "there is no apt-get here; assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    have sudo || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing Debian packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the old lists"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# create_prefix CLIENT PREFIX ARGUMENT...: installs from conda-forge, and shows its log if that fails.
# With --quiet, micromamba would not say why.
create_prefix() {
  local log
  need_packages ca-certificates
  log=$("$1" create --yes --prefix "$2" --override-channels --channel conda-forge "${@:3}" 2>&1) ||
    { echo "$log" >&2; false; }
}

# from_conda_forge CLIENT SPEC TARGET PATH...: copies these PATHs of a package's headers to TARGET.
# The rest is left out so that, for one, a second Boost does not hide the user's own.
from_conda_forge() {
  local client=$1 spec=$2 target=$3 scratch status=0
  shift 3
  say "installing $spec from conda-forge into ${target#"$root"/}"
  mkdir -p "$deps"
  scratch=$(mktemp -d "$deps/partial.XXXXXX")
  mkdir "$scratch/headers"
  create_prefix "$client" "$scratch/prefix" --no-deps "$spec" &&
    (cd "$scratch/prefix/include" && cp -R --parents "$@" "$scratch/headers") &&
    mv -T "$scratch/headers" "$target" || status=1
  rm -rf "$scratch"
  [[ $status == 0 || -d $target ]]  # another tools/run may have got there first
}

# need_headers NAME SPEC PATH...: provides a header library, and adds its folder to $include_dirs
# unless the compiler already finds it. NAME names its probe and its wrap, SPEC its conda package.
need_headers() {
  local name=$1 spec=$2 client
  shift 2
  local installed=$deps/${spec/=/-} wrapped=$root/subprojects/$name/include
  if ${CXX:-g++} -std=c++20 -fsyntax-only "$root/tools/probes/$name.cpp" 2>/dev/null; then
    return
  fi
  for client in micromamba mamba conda; do
    if [[ ! -d $installed && ! -d $wrapped ]] && have $client; then
      from_conda_forge $client "$spec" "$installed" "$@" || say "$client could not install $spec"
    fi
  done
  if [[ -d $installed ]]; then
    include_dirs+=("$installed")
    return
  fi
  if [[ ! -d $wrapped ]]; then
    need_packages meson git ca-certificates
    say "fetching $name from its upstream repository into subprojects/$name"
    meson subprojects download --sourcedir "$root" "$name" >&2 || true
    [[ -d $wrapped ]] || die "could not get $name from the system, conda-forge or its wrap"
  fi
  include_dirs+=("$wrapped")
}

# Provides what <ingot/ingot.hpp> includes, and sets $include_dirs.
need_libraries() {
  include_dirs=()
  need_headers xsimd xsimd=14.2.0 xsimd
  need_headers boost-pfr libboost-headers=1.91.0 boost/pfr boost/pfr.hpp
}

# Provides what <ingot/dlpack.hpp> includes, after need_libraries.
need_dlpack() { need_headers dlpack dlpack=1.3 dlpack; }

# Puts the Python tools of tools/requirements.txt on the PATH.
need_python_tools() {
  local venv=$deps/venv wanted=$root/tools/requirements.txt
  if ! cmp -s "$wanted" "$venv/requirements.txt"; then
    need_packages python3-venv ca-certificates
    say "installing from PyPI into ${venv#"$root"/}: $(grep -v '^#' "$wanted" | xargs)"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement "$wanted" >&2
    cp "$wanted" "$venv/requirements.txt"
  fi
  PATH=$venv/bin:$PATH
}

# Sets $conda to a client for conda-forge, if there is one.
have_conda() {
  for conda in micromamba mamba conda; do
    if have $conda; then return; fi
  done
  false
}

need_conda() { have_conda || die "$1 comes from conda-forge: install micromamba, mamba or conda"; }

# need_prefix WHAT PREFIX SPEC...: installs packages of conda-forge, anew if that was interrupted.
need_prefix() {
  [[ ! -f $2/installed ]] || return 0
  need_conda "$1"
  say "installing from conda-forge into ${2#"$root"/}: ${*:3}"
  rm -rf "$2"
  create_prefix $conda "${@:2}" || die "$conda could not install $1"
  touch "$2/installed"
}

# Sets $pytorch_python to a Python with PyTorch, and the libraries that define the reference models.
need_pytorch() {
  local prefix=$deps/pytorch-2.13.0
  pytorch_python=$prefix/bin/python
  need_prefix PyTorch "$prefix" \
    python=3.11 pytorch-cpu=2.13.0 torchvision timm transformers safetensors numpy
}

# Sets $nanobind to the folder of that package, which holds its C++ sources.
need_nanobind() {
  local version=3.1.0
  nanobind=$deps/nanobind-$version/nanobind
  [[ ! -d $nanobind ]] || return 0
  say "installing nanobind from PyPI into .deps/nanobind-$version"
  (need_python_tools && pip install --quiet --no-deps --target "${nanobind%/*}" nanobind==$version >&2)
}

# Sets $silero to a folder with Silero's voice detector for $pytorch_python.
need_silero() {
  local version=6.3
  silero=$deps/silero-vad-$version
  need_pytorch
  [[ ! -d $silero/silero_vad ]] || return 0
  say "installing silero-vad from PyPI into ${silero#"$root"/}"
  "$pytorch_python" -m pip install --quiet --no-deps --target "$silero" silero-vad==$version >&2
}

# Sets $exporters_python to a Python with PyTorch, both of its ONNX exporters, and ONNX Runtime.
need_exporters() {
  local version=1.23.2
  local venv=$deps/exporters-$version
  exporters_python=$venv/bin/python
  need_pytorch
  [[ ! -f $venv/installed ]] || return 0
  say "installing ONNX, ONNX Script and ONNX Runtime from PyPI into ${venv#"$root"/}"
  "$pytorch_python" -m venv --clear --system-site-packages "$venv"
  "$exporters_python" -m pip install --quiet onnx==$version onnxruntime==1.32.0 onnxscript==0.7.2 >&2
  touch "$venv/installed"
}

# Sets $tensorflow_python to a Python with TensorFlow, of the same version as PyTorch's.
need_tensorflow() {
  local version=2.21.0
  local venv=$deps/tensorflow-$version
  tensorflow_python=$venv/bin/python
  [[ ! -f $venv/installed ]] || return 0
  need_pytorch
  say "installing TensorFlow from PyPI into ${venv#"$root"/}"
  "$pytorch_python" -m venv --clear "$venv"
  "$tensorflow_python" -m pip install --quiet --no-compile tensorflow-cpu==$version >&2
  touch "$venv/installed"
}

# Sets $newest to a prefix with the newest g++ and Eigen; tools/newest-g++ names it too.
need_newest() {
  newest=$deps/newest-gxx-16.2.0
  need_prefix "the newest g++" "$newest" gxx=16.2.0 eigen=5.0.1
}

# Sets $intel_opencl to a prefix with Intel's OpenCL runtime for CPUs.
need_intel_opencl() {
  intel_opencl=$deps/intel-opencl-2026.2.0
  need_prefix "Intel's OpenCL runtime" "$intel_opencl" intel-opencl-rt=2026.2.0
}

# Sets $onednn to a prefix with oneDNN. Debian's is a major version older.
need_onednn() {
  onednn=$deps/onednn-3.13.4
  need_prefix oneDNN "$onednn" 'onednn=3.13.4=omp*'
}

# Sets $peers_python to a Python with PyTorch and ONNX, and $onnxruntime to a prefix with ONNX
# Runtime. The library is that of its makers' wheel, which has no headers; older ones fit it.
# Sets $llama_cpp to a prefix with llama.cpp, which pip builds for this CPU.
need_peers() {
  local venv=$deps/peers-venv wanted=$root/benchmarks/requirements.txt
  peers_python=$venv/bin/python onnxruntime=$venv/onnxruntime llama_cpp=$venv/llama_cpp
  need_pytorch
  ! cmp -s "$wanted" "$venv/requirements.txt" || return 0
  need_conda "ONNX Runtime's C++ interface"
  say "installing from PyPI into ${venv#"$root"/}: $(grep -v '^#' "$wanted" | xargs)"
  "$pytorch_python" -m venv --clear --system-site-packages "$venv"
  # A wheel in pip's cache may have been built for another CPU.
  CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" \
    "$peers_python" -m pip install --quiet --no-cache-dir --requirement "$wanted" >&2
  ln -sr "$venv"/lib/python3.*/site-packages "$llama_cpp"
  mkdir -p "$onnxruntime/lib"
  from_conda_forge $conda 'onnxruntime-cpp=1.24.2=*cpu' "$onnxruntime/include" onnxruntime
  ln -sr "$venv"/lib/python3.*/site-packages/onnxruntime/capi/libonnxruntime.so.* \
    "$onnxruntime/lib/libonnxruntime.so.1"
  ln -s libonnxruntime.so.1 "$onnxruntime/lib/libonnxruntime.so"
  cp "$wanted" "$venv/requirements.txt"
}

emscripten=$deps/emscripten-3.1.58

# Lets Wine and Emscripten be found once they are installed. The second's Python and clang come last.
use_targets() {
  export PATH=$root/tools/targets/bin:$PATH:$emscripten/bin WINEPREFIX=$deps/wine WINEDEBUG=-all
}

# need_target NAME: installs what builds programs for a target of tools/targets/, and runs them;
# or with `browser`, what runs the example page.
need_target() {
  use_targets
  case $1 in
    aarch64) need_packages g++-aarch64-linux-gnu qemu-user ;;
    armv7) need_packages g++-arm-linux-gnueabihf qemu-user ;;
    # conda-forge's 4.0.9 comes with a Binaryen that is too old for it.
    wasm | scalar) need_prefix Emscripten "$emscripten" emscripten=3.1.58 ;;
    windows | windows-clang)
      need_packages g++-mingw-w64-x86-64-posix wine wine64 clang-19 lld-19 \
        pocl-opencl-icd
      [[ -d $WINEPREFIX ]] || { mkdir -p "$WINEPREFIX" && wine wineboot >&2; }
      ;;
    browser) need_packages chromium ;;
    *) die "there is no target $1" ;;
  esac
}

# Sets $for_targets to a folder with zlib's source, and with links to header libraries, since
# /usr/include also holds this system's C library.
need_libraries_for_targets() {
  for_targets=$deps/for-targets
  need_packages doctest-dev nlohmann-json3-dev opencl-c-headers bzip2
  [[ ! -f $for_targets/zlib/zlib.h ]] || return 0
  say "unpacking Debian's source of zlib into ${for_targets#"$root"/}"
  mkdir -p "$for_targets"/{include,zlib,apt/partial}
  ln -sf /usr/include/{doctest,nlohmann,CL} "$for_targets/include"
  local lists=$for_targets/apt
  local own=("-oDir::Etc::SourceList=$lists.list" -oDir::Etc::SourceParts=- "-oDir::State::Lists=$lists"
             "-oDir::Cache=$lists")
  # shellcheck disable=SC2016  # apt expands these
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
    "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" 'Component: main' | sort -u >"$lists.list"
  apt-get "${own[@]}" update -qq >&2
  (cd "$lists" && apt-get "${own[@]}" source -qq --download-only zlib >&2)
  tar -xf "$lists"/zlib_*.orig.tar.* -C "$for_targets/zlib" --strip-components=1
  rm -r "$lists" "$lists.list"
}
