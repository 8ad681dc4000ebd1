# shellcheck shell=bash disable=SC2154
# The self-contained libonnxruntime: its size, and prebuilt clients from PyPI on it.
need_python
need_onnxruntime_headers
need_dependency_sources
configure "${self_contained[@]}" -DONNXLIGHT_USE_IMAGE_CODECS=OFF -DONNXLIGHT_BUILD_TESTS=OFF
build onnxlight_c_api_shared

stripped=build/$row/stripped.so
strip -o "$stripped" "build/$row/lib/onnxlight/onnxruntime/libonnxruntime.so"
bytes=$(stat -c %s "$stripped")
echo "The stripped library has $bytes bytes."
((bytes < 8000000))
if readelf -d "$stripped" | grep NEEDED | grep -vE '\[(lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so|ld-linux)'; then exit 1; fi

ONNXLIGHT_BUILD=$root/build/$row ONNXLIGHT_CACHE=$cache pytest -k "not installed" \
  tests/c_api/test_{both_libraries,library}.py tests/c_api/prebuilt_cases.py
