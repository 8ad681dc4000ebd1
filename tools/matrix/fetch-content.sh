# shellcheck shell=bash disable=SC2154
# The CPU time that a project without protobuf takes to fetch and build the classes.
need_packages git
need_python
pytest -m matrix --capture=no tests/packaging/test_packages.py
