# shellcheck shell=bash disable=SC2154
# libprotoc 35.
if ! need_new_protobuf; then
  echo "Skipped: protobuf 35 comes from conda-forge, and micromamba is not installed."
  exit
fi
configure -DCMAKE_PREFIX_PATH="$new_protobuf" -DONNXLIGHT_BUILD_KERNELS=OFF -DCMAKE_BUILD_TYPE=None
run_cpp_tests
