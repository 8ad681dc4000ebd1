# shellcheck shell=bash disable=SC2154
# Packages from PyPI that use onnx or onnxruntime, unmodified, on the Python package.
need_python
export ONNXLIGHT_CLIENTS=$cache/python-clients
if ! cmp -s tests/python/clients.txt "$ONNXLIGHT_CLIENTS/clients.txt"; then
  say "Installing the clients in $ONNXLIGHT_CLIENTS"
  python -m venv "$ONNXLIGHT_CLIENTS"
  "$ONNXLIGHT_CLIENTS/bin/pip" install --quiet -r tests/python/clients.txt
  cp tests/python/clients.txt "$ONNXLIGHT_CLIENTS/"
fi
build_release --target onnxlight_python onnxlight_command
pytest tests/python/client_cases.py
