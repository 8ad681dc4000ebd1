# shellcheck shell=bash disable=SC2154
# protobuf's conformance runner on the binary format, text and JSON, beside libprotobuf.
need_packages dpkg-dev
tests/conformance/build_runner.sh "$cache/conformance"
configure -DONNXLIGHT_PROTOBUF_SOURCE_DIR="$cache/conformance/source" -DCMAKE_BUILD_TYPE=None \
  -DONNXLIGHT_BUILD_OPS=OFF
build conformance_testee
tests/conformance/run.sh "$cache/conformance" "build/$row/bin/conformance_testee" "build/$row/results"
