# shellcheck shell=bash disable=SC2154
# Compiles the runtime and the classes for 64-bit Arm.
need_packages g++-aarch64-linux-gnu
configure -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DONNXLIGHT_BUILD_OPS=OFF -DONNXLIGHT_BUILD_TESTS=OFF \
  -DONNXLIGHT_BUILD_COMMAND=OFF
build onnxlight_onnx
