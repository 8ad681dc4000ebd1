# shellcheck shell=bash disable=SC2154
# The Python package of the last commit, by pip from a git URL, with the system's libraries.
# shellcheck source=tools/scripts/wheels.sh
source tools/scripts/wheels.sh
need_python
# With the compiler, folder and flags of the release preset, the compiler cache has most of it.
CXX=c++ CCACHE_BASEDIR=${TMPDIR:-/tmp} try_package "git+file://$root@$(git rev-parse HEAD)" \
  --config-settings build-dir=build/release \
  --config-settings cmake.define.ONNXLIGHT_WARNINGS_AS_ERRORS=ON
