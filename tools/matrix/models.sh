# shellcheck shell=bash disable=SC2154
# The Python tests that are too heavy for CI, such as those on large real models.
need_packages espeak-ng
need_python
build_release --target all
ONNXLIGHT_CACHE=$cache pytest -m matrix
