# shellcheck shell=bash disable=SC2154
# The command and the example run_model as WebAssembly with SIMD under node, with and without threads.
# The binaryen that conda-forge's Emscripten comes with is too old to optimize its output.
need_conda_packages binaryen-121 binaryen=121
export EM_BINARYEN_ROOT=$prefix
need_conda_packages emscripten-4.0.9 emscripten=4.0.9
need_dependency_sources
export PATH=$PATH:$prefix/bin

# configure_for_wasm LINKER_FLAGS. What is compiled for threads also links without them.
configure_for_wasm() {
  local flags="-Oz -flto -fwasm-exceptions -msimd128 -pthread"
  configure --toolchain "$(em-config EMSCRIPTEN_ROOT)/cmake/Modules/Platform/Emscripten.cmake" \
    "${self_contained[@]}" -DONNXLIGHT_USE_IMAGE_CODECS=OFF -DONNXLIGHT_USE_RE2=OFF \
    -DONNXLIGHT_BUILD_TESTS=OFF -DCMAKE_BUILD_TYPE=MinSizeRel \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" \
    -DCMAKE_CXX_FLAGS_MINSIZEREL=-DNDEBUG -DCMAKE_EXE_LINKER_FLAGS="$1"
}

# Sets size to the bytes of a program's two files.
measure() {
  size=$(cat "build/$row/bin/$1".{js,wasm} | wc -c)
  echo "$1.js and $1.wasm have $size bytes"
}

# check_wasm BACKEND
check_wasm() {
  build onnxlight_command run_model
  use_command "$prefix/bin/node" "$root/build/$row/bin/onnxlight.js"
  run_input_cases
  run_models "$1"
  run_minilm "$1"
  export ONNXLIGHT_RUN_MODEL=$root/build/$row/run-run_model
  write_starter "$ONNXLIGHT_RUN_MODEL" "$prefix/bin/node" "$root/build/$row/bin/run_model.js"
  pytest tests/kernels/test_run_model.py
  measure onnxlight
  measure run_model
  ((size < 3000000))
}

configure_for_wasm -no-pthread
check_wasm cpu
configure_for_wasm "-pthread -sPROXY_TO_PTHREAD"
check_wasm "two threads"
