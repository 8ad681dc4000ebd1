# shellcheck shell=bash disable=SC2154
# What the rows that install the Python package share.

# try_package ARGUMENT... installs with these arguments of pip in a fresh environment outside the
# checkout, and runs the README's example and the command there.
try_package() (
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  python -m venv "$work/venv"
  "$work/venv/bin/pip" install --quiet "$@"
  # shellcheck disable=SC2016
  sed -n '/^```python$/,/^```$/{//!p}' README.md >"$work/example.py"
  cp tests/models/resnet/model.onnx "$work"
  cd "$work" || exit
  grep -q InferenceSession example.py
  venv/bin/python example.py
  venv/bin/onnxlight check model.onnx
  mypy --strict --python-executable venv/bin/python --cache-dir "$cache/mypy" example.py
  installed=$(venv/bin/pip freeze --exclude onnxlight | sed 's/==.*//' | xargs)
  [[ $installed == "ml_dtypes numpy" ]]
)
