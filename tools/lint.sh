#!/usr/bin/env bash
# Checks formatting and runs the linters. With --fix, formats first.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"
cd "$root"

need_build_packages clang-format clang-tidy shellcheck g++-mingw-w64-x86-64-posix googletest
need_python
need_onnxruntime_headers
mapfile -t cpp_files < <(find generator runtime tests tools -name '*.h' ! -name '*.onnxlight.h' -o -name '*.cc')
mapfile -t scripts < <(find . -path ./build -prune -o \( -name '*.sh' -o -path ./.ci/run \) -print)
if [[ ${1:-} == --fix ]]; then
  clang-format -i "${cpp_files[@]}"
  ruff format --quiet
  ruff check --quiet --fix
fi

say "Linting"
clang-format --dry-run --Werror "${cpp_files[@]}"
ruff format --check
ruff check
mypy --cache-dir "$cache/mypy"
shellcheck --external-sources "${scripts[@]}"
# clang-tidy needs the generated headers.
build_release --target all onnxlight_benchmarks
python tools/scripts/tidy.py build/release "$cache/tidy-passed" \
  "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
