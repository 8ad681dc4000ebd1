# shellcheck shell=bash disable=SC2154
# libprotoc 35.
if ! need_new_protobuf; then
  echo "Skipped: protobuf 35 comes from conda-forge, and micromamba is not installed."
  exit
fi
configure -DCMAKE_PREFIX_PATH="$new_protobuf" -DONNXLIGHT_BUILD_KERNELS=OFF -DCMAKE_BUILD_TYPE=None
run_cpp_tests
build cpp_out_on_onnxlight cpp_out_on_libprotobuf
ctest --test-dir "build/$row" -R cpp_out --output-on-failure --no-tests=error
