# shellcheck shell=bash disable=SC2154
# The compilers of the rows that Debian lacks.

# need_conda_packages NAME PACKAGE... sets `prefix` to a folder with them.
need_conda_packages() {
  prefix=$cache/$1
  shift
  [[ -d $prefix/conda-meta ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "This row needs micromamba, for these packages of conda-forge: $*" >&2
    return 1
  fi
  say "Installing from conda-forge in $prefix: $*"
  micromamba create --quiet -y -p "$prefix" -c conda-forge "$@"
}

# configure_with_zig TARGET CMAKE_OPTION... Its compiler is clang, with libc++.
configure_with_zig() {
  local target=$1 version=0.15.2 tool
  local zig=$cache/zig-$version tools=$root/build/$row/zig
  shift
  if [[ ! -x $zig/ziglang/zig ]]; then
    need_python
    pip install --quiet --no-compile --target "$zig" "ziglang==$version"
  fi
  mkdir -p "$tools"
  # Unless told, zig adds debugging information, and UBSan to code that is not optimized.
  local flags="-target $target -g0 -fno-sanitize=undefined"
  # It also forbids vectors of 512 bits, even in functions that ask for AVX-512.
  [[ $target != x86_64-* ]] || flags+=" -mevex512"
  for tool in cc c++; do
    printf '#!/bin/sh\nexec "%s" %s %s "$@"\n' "$zig/ziglang/zig" "$tool" "$flags" >"$tools/$tool"
  done
  for tool in ar ranlib; do
    printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$zig/ziglang/zig" "$tool" >"$tools/$tool"
  done
  chmod +x "$tools"/*
  need_dependency_sources
  configure -DCMAKE_C_COMPILER="$tools/cc" -DCMAKE_CXX_COMPILER="$tools/c++" \
    -DCMAKE_AR="$tools/ar" -DCMAKE_RANLIB="$tools/ranlib" "${self_contained[@]}" "$@"
}

# configure_for_macos PROCESSOR. zig turns off the notes in libc++ that say which macOS has what.
# CMake asks for an install_name_tool, which only an install would run.
configure_for_macos() {
  local notes=_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS
  configure_with_zig "$1-macos.13.3" -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR="$1" \
    -DCMAKE_INSTALL_NAME_TOOL=/bin/false -DONNXLIGHT_BUILD_TESTS=OFF \
    -DCMAKE_CXX_FLAGS="-U$notes -D$notes=1 -Werror=unguarded-availability"
}
