# shellcheck shell=bash disable=SC2154
# The self-contained manylinux wheel, from a source archive. It is left in build/python-wheel/dist.
# shellcheck source=tools/scripts/wheels.sh
source tools/scripts/wheels.sh
need_python
need_dependency_sources
need_conda_packages manylinux-gcc gxx_impl_linux-64=15.2.0 sysroot_linux-64=2.17
tools=$cache/wheel-tools
if [[ ! -x $tools/bin/auditwheel ]]; then
  python -m venv "$tools"
  "$tools/bin/pip" install --quiet auditwheel build patchelf
fi

# Without an output format, `build` makes the source archive, and the wheel from that.
out=build/$row
rm -rf "$out"
settings=("${self_contained[@]/#-D/-Ccmake.define.}")
CC=$prefix/bin/x86_64-conda-linux-gnu-gcc CXX=$prefix/bin/x86_64-conda-linux-gnu-g++ \
  LDFLAGS="-static-libstdc++ -static-libgcc" CCACHE_BASEDIR=${TMPDIR:-/tmp} \
  "$tools/bin/python" -m build --outdir "$out" -Cbuild-dir=build/wheel \
  "${settings[@]/IMAGE_CODECS=ON/IMAGE_CODECS=OFF}" -Ccmake.define.CMAKE_UNITY_BUILD=ON
PATH=$tools/bin:$PATH auditwheel repair --plat manylinux_2_17_x86_64 --wheel-dir "$out/dist" "$out"/*.whl

wheel=$(realpath "$out"/dist/*.whl)
bytes=$(stat -c %s "$wheel")
echo "The wheel has $bytes bytes."
((bytes < 8000000))
# auditwheel would have put a library that the extension needs in such a folder.
if python -m zipfile --list "$wheel" | grep 'onnxlight\.libs/.*\.so'; then exit 1; fi
try_package "$wheel"
