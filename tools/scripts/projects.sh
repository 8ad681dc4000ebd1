# shellcheck shell=bash disable=SC2154
# What the rows share that switch a real project with replace-protobuf.cmake.

# Sets `switch` to the one setting. ONNXLIGHT_PREFIX names an installed onnxlight to use.
need_switch() {
  local prefix=${ONNXLIGHT_PREFIX:-$root/build/classes/prefix}
  if [[ -z ${ONNXLIGHT_PREFIX:-} ]]; then
    cmake -S . -B build/classes -G Ninja --log-level=WARNING -DONNXLIGHT_BUILD_OPS=OFF \
      -DONNXLIGHT_BUILD_{COMMAND,TESTS,BENCHMARKS}=OFF
    cmake --build build/classes
    cmake --install build/classes --prefix "$prefix" >/dev/null
  fi
  switch=-DCMAKE_PROJECT_INCLUDE=$prefix/share/onnxlight/replace-protobuf.cmake
}

# unpack_from_pypi NAME VERSION sets `source` to the folder of its sources.
unpack_from_pypi() {
  source=$cache/projects/$1-$2
  [[ -d $source ]] && return
  say "Unpacking the sources of $1 in $source"
  pip download --quiet --no-deps --no-binary "$1" --dest "$source.partial" "$1==$2"
  tar -xf "$source.partial"/*.tar.gz -C "$source.partial"
  mv "$source.partial/$1-$2" "$source"
  rm -r "$source.partial"
}

# build_both SOURCE TARGETS CMAKE_OPTION... builds on a static libprotobuf in build/$row/protobuf,
# and with the setting added in build/$row/onnxlight.
build_both() {
  local source=$1 targets side
  read -ra targets <<<"$2"
  shift 2
  need_switch
  set -- -S "$source" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DProtobuf_USE_STATIC_LIBS=ON --no-warn-unused-cli "$@"
  cmake "$@" -B "build/$row/protobuf"
  cmake "$@" -B "build/$row/onnxlight" "$switch"
  for side in protobuf onnxlight; do
    cmake --build "build/$row/$side" --target "${targets[@]}"
  done
}

# compare_builds PROGRAM OPTION... -- ARGUMENT..., as tools/scripts/compare_builds.py takes them.
compare_builds() {
  local program=$1
  shift
  python tools/scripts/compare_builds.py "build/$row/"{protobuf,onnxlight}"/$program" "$@"
}

# download_model REPOSITORY FILE prints its path.
download_model() {
  python -c 'import sys, huggingface_hub as hub; print(hub.hf_hub_download(*sys.argv[1:]))' "$@"
}

# build_objects PATTERN runs protoc, and compiles the object files whose paths match. Asked for
# those, Ninja would first build each library that their target links.
build_objects() {
  local objects
  cd "build/$row" || return
  mapfile -t objects < <(ninja -t targets all | sed -n 's/\.o: .*/.o/p' | grep -E "$1")
  ninja -t commands "${objects[@]:?no object file matches}" | grep onnxlight/bin/protoc | bash -e
  ninja -t commands -s "${objects[@]}" |
    xargs -d '\n' -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" bash -c
  echo "$row: ${#objects[@]} files compile"
}
