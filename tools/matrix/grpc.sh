# shellcheck shell=bash disable=SC2154
# A gRPC server on libprotobuf that checks models with the official ONNX library on our classes.
need_packages libgrpc++-dev protobuf-compiler-grpc
need_python
configure -DCMAKE_BUILD_TYPE=None -DONNXLIGHT_BUILD_{PLUGIN,OPS,TESTS,BENCHMARKS}=OFF
build all
ONNXLIGHT_BUILD=$root/build/$row pytest -m matrix tests/compat/test_official_onnx.py
