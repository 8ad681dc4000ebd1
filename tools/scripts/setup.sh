# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and says so.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# What is downloaded is kept outside the checkout, so that several checkouts share it.
cache=${ONNXLIGHT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/onnxlight}
newest_onnx=1.24.0

say() { printf '\n== %s\n' "$*"; }

need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "Not a Debian or Ubuntu system. Install your equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_plugin_packages() {
  need_packages g++ cmake ninja-build protobuf-compiler libprotoc-dev libprotobuf-dev libabsl-dev \
    "$@"
}

# Everything that the release preset builds, with a compiler cache.
need_build_packages() {
  need_plugin_packages libcli11-dev nlohmann-json3-dev libgtest-dev libgmock-dev ccache \
    libhwy-dev libre2-dev libutf8proc-dev zlib1g-dev libflatbuffers-dev flatbuffers-compiler \
    libjpeg-dev libpng-dev libtiff-dev libwebp-dev libopenjp2-7-dev pkg-config \
    libexif-dev libsamplerate0-dev libsndfile1-dev libzip-dev \
    libdlpack-dev python3-dev python3-venv ca-certificates "$@"
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  # What ccache needs to serve files that use a precompiled header.
  export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 CCACHE_INODECACHE=1
}

# Puts the pinned Python packages first on PATH, and the newest onnx in ONNXLIGHT_NEWEST_ONNX.
# The older one stays for its stored models and C++ sources, which the newest wheel lacks.
need_python() {
  local venv=$cache/venv requirements=$root/tools/scripts/requirements.txt
  if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    say "Installing Python packages in $venv"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet -r "$requirements"
    cp "$requirements" "$venv/"
  fi
  export PATH=$venv/bin:$PATH ONNXLIGHT_NEWEST_ONNX=$cache/onnx-$newest_onnx
  if [[ ! -f $ONNXLIGHT_NEWEST_ONNX/onnx/onnx-ml.proto ]]; then
    say "Installing onnx $newest_onnx in $ONNXLIGHT_NEWEST_ONNX"
    pip install --quiet --no-deps --no-compile --upgrade --target "$ONNXLIGHT_NEWEST_ONNX" "onnx==$newest_onnx"
  fi
  if [[ ! -d $ONNXLIGHT_NEWEST_ONNX/node ]]; then
    say "Generating its node cases"
    rm -rf "$ONNXLIGHT_NEWEST_ONNX/node.partial"
    PYTHONPATH=$ONNXLIGHT_NEWEST_ONNX python "$root/tools/scripts/make_node_cases.py" \
      "$ONNXLIGHT_NEWEST_ONNX/node"
  fi
  export ORT_DISABLE_TELEMETRY=1
}

# Sets new_protobuf to a prefix with libprotoc 35. Fails without micromamba.
need_new_protobuf() {
  new_protobuf=$cache/protobuf-35
  [[ -x $new_protobuf/bin/protoc ]] && return
  command -v micromamba >/dev/null || return 1
  say "Installing protobuf 35 from conda-forge in $new_protobuf"
  micromamba create --quiet -y -p "$new_protobuf" -c conda-forge 'libprotobuf=7.35'
}

# Sets ONNXLIGHT_ONNXRUNTIME_HEADERS to a folder with onnxruntime's own headers: conda-forge's, which
# are the newest that a registry has, or Debian's older ones where micromamba is missing.
need_onnxruntime_headers() {
  local prefix=$cache/onnxruntime-1.26.0 headers=include/onnxruntime/core/session
  if [[ ! -d $prefix/$headers ]] && command -v micromamba >/dev/null; then
    say "Installing onnxruntime's headers from conda-forge in $prefix"
    # The only build of that version wants CUDA, which its headers do not.
    CONDA_OVERRIDE_CUDA=12.9 micromamba create --quiet -y -p "$prefix" -c conda-forge --no-deps \
      onnxruntime-cpp=1.26.0
  fi
  if [[ ! -d $prefix/$headers ]]; then
    prefix=$cache/projects/onnxruntime
    # shellcheck source=tools/scripts/sources.sh
    source "$root/tools/scripts/sources.sh"
    unpack_source onnxruntime "$prefix" trixie
  fi
  export ONNXLIGHT_ONNXRUNTIME_HEADERS=$prefix/$headers
}

build_release() {
  cmake -S "$root" --preset release --log-level=WARNING >/dev/null
  cmake --build "$root/build/release" "$@"
}
