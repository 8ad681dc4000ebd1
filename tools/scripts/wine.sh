# shellcheck shell=bash disable=SC2154
# What the rows for Windows share.

triple=x86_64-w64-mingw32

# configure_for_windows CMAKE_OPTION... with MinGW-w64, and Wine to run what it builds.
configure_for_windows() {
  need_packages "g++-mingw-w64-x86-64-posix" wine wine64 googletest
  need_host_plugin
  configure "$host_plugin" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 \
    -DCMAKE_CXX_COMPILER="$triple-g++-posix" -DCMAKE_C_COMPILER="$triple-gcc-posix" \
    -DCMAKE_FIND_ROOT_PATH="/usr/$triple" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DONNXLIGHT_GTEST_SOURCE_DIR=/usr/src/googletest -DCMAKE_CROSSCOMPILING_EMULATOR=wine "$@"
}

# Starts Wine's services, or each program would, and would leave them its output to hold open.
start_wine() {
  # Without Mono and Gecko, which it would offer to download. The DLLs are the compiler's.
  export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  WINEPATH="$(dirname "$("$triple-g++-posix" -print-libgcc-file-name)");/usr/$triple/lib"
  export WINEPATH
  mkdir -p "$WINEPREFIX"
  # They end 10 seconds after the last program. This fails where they are running already.
  wineserver -p10 || true
  wine wineboot &>/dev/null
  trap 'wineserver --wait' EXIT
}

# Every installed header compiles after windows.h. Microsoft's has two macros that MinGW's lacks.
check_headers_after_windows_h() {
  local prefix=$root/build/$row/installed
  rm -rf "$prefix"
  cmake --install "build/$row" --prefix "$prefix" >/dev/null
  { printf '#include <%s>\n' bits/stdc++.h windows.h
    printf '#undef %s\n#define %s(a, b) the_macro_of_windows_h\n' min min max max
    (cd "$prefix/include" && find onnxlight -name '*.h' -not -path '*stand_ins/*' | sort) |
      sed 's/.*/#include <&>/'
  } | "$triple-g++-posix" -std=c++20 -fsyntax-only -I"$prefix/include" -xc++ -
}

# test_whole_product_under_wine CMAKE_OPTION...
test_whole_product_under_wine() {
  need_dependency_sources
  configure_for_windows "${self_contained[@]}" "$@"
  build onnxlight_command onnxlight_runtime_tests onnxlight_c_api_shared
  check_headers_after_windows_h
  use_command wine "$root/build/$row/bin/onnxlight.exe"
  start_wine
  run_cpp_tests
  run_input_cases
  run_models reference cpu "two threads"
  pytest tests/command/windows_cases.py
  need_onnxruntime_headers
  WINEPATH="$WINEPATH;$root/build/$row/bin" ONNXLIGHT_BUILD=$root/build/$row \
    pytest tests/c_api/test_both_libraries.py
}
