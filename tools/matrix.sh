#!/usr/bin/env bash
# Builds and tests in other settings than the default one. Each file in tools/matrix/ is a row.
# Usage: tools/matrix.sh [--list | ROW...]
# ONNXLIGHT_MATRIX_OPTIONS holds further options for CMake, such as -DCMAKE_BUILD_TYPE=None.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"
# shellcheck source=tools/scripts/rows.sh
source "$root/tools/scripts/rows.sh"
cd "$root"

mapfile -t all_rows < <(basename -s .sh tools/matrix/*.sh)
if [[ ${1:-} == --list ]]; then
  for row in "${all_rows[@]}"; do
    printf '%-16s %s\n' "$row" "$(sed -n '2s/^# //p' "tools/matrix/$row.sh")"
  done
  exit
fi
(($#)) || set -- "${all_rows[@]}"
for row in "$@"; do
  if [[ ! -f tools/matrix/$row.sh ]]; then
    echo "unknown row: $row; the rows are: ${all_rows[*]}" >&2
    exit 2
  fi
done

need_build_packages binutils
for row in "$@"; do
  say "Row: $row"
  # shellcheck source=/dev/null
  (source "tools/matrix/$row.sh")
done
