# shellcheck shell=bash disable=SC2154
# The newest g++, with Highway 1.4 and the newest of the other dependencies, from conda-forge.
need_packages googletest
need_host_plugin
need_conda_packages gcc-16 gxx_impl_linux-64=16 libhwy=1.4 libabseil re2 cli11 nlohmann_json \
  libutf8proc flatbuffers
configure "$host_plugin" -DCMAKE_CXX_COMPILER="$prefix/bin/x86_64-conda-linux-gnu-g++" \
  -DCMAKE_C_COMPILER="$prefix/bin/x86_64-conda-linux-gnu-gcc" \
  -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH="$prefix" \
  -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY -DCMAKE_BUILD_RPATH="$prefix/lib" \
  -DONNXLIGHT_USE_IMAGE_CODECS=OFF -DONNXLIGHT_GTEST_SOURCE_DIR=/usr/src/googletest
build onnxlight_command
use_command "$root/build/$row/bin/onnxlight"
run_input_cases
run_models reference "two threads"
# Some of these give the command to an emulator, which cannot start a script.
ONNXLIGHT_COMMAND=$root/build/$row/bin/onnxlight run_tuned_kernels
run_cpp_tests
