# shellcheck shell=bash disable=SC2154
# The Python tests that are too heavy for CI, such as those on large real models.
need_python
build_release --target all
pytest -m matrix
