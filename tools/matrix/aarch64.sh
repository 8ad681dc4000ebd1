# shellcheck shell=bash disable=SC2154
# The whole product on 64-bit Arm, under qemu, and a program on its self-contained install.
emulator=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
need_dependency_sources
configure_for_linux aarch64-linux-gnu aarch64 "${self_contained[@]}"
run_everything "${emulator[@]}"
run_tuned_kernels

check_bundled_symbols
build onnxlight_c_api_shared
cmake --install "build/$row" --prefix "build/$row/installed" >/dev/null
cmake -S tests/packaging/self_contained -B "build/$row/user" -G Ninja -DCMAKE_SYSTEM_NAME=Linux \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_PREFIX_PATH="$root/build/$row/installed"
cmake --build "build/$row/user"
"${emulator[@]}" "build/$row/user/list_operators" | grep ImageDecoder
