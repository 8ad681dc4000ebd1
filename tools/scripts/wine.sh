# shellcheck shell=bash disable=SC2154
# What the rows for Windows share.

# configure_for_windows CMAKE_OPTION... with MinGW-w64, and Wine to run what it builds.
configure_for_windows() {
  local triple=x86_64-w64-mingw32
  need_packages "g++-mingw-w64-x86-64-posix" wine wine64 googletest
  need_host_plugin
  # Without Mono and Gecko, which Wine would offer to download. The DLLs are the compiler's.
  export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  WINEPATH="$(dirname "$("$triple-g++-posix" -print-libgcc-file-name)");/usr/$triple/lib"
  export WINEPATH
  # Or each program would start Wine's services anew, and leave them its output to hold open.
  mkdir -p "$WINEPREFIX"
  wineserver --kill || true
  wineserver --persistent
  trap 'wineserver --kill' EXIT
  wine wineboot &>/dev/null
  configure "$host_plugin" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 \
    -DCMAKE_CXX_COMPILER="$triple-g++-posix" -DCMAKE_C_COMPILER="$triple-gcc-posix" \
    -DCMAKE_FIND_ROOT_PATH="/usr/$triple" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DONNXLIGHT_GTEST_SOURCE_DIR=/usr/src/googletest -DCMAKE_CROSSCOMPILING_EMULATOR=wine "$@"
}
