# shellcheck shell=bash disable=SC2154
# Debian's source packages, in the place of the archives that a self-contained build downloads.

# unpack_source PACKAGE FOLDER [RELEASE], of this system's release unless another is named. It uses
# lists of its own, and leaves the system's as they are.
unpack_source() {
  local package=$1 folder=$2 apt=$cache/apt-sources${3:+-$3}
  [[ -d $folder ]] && return
  local options=(-qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt/cache" -o APT::Sandbox::User="$(id -un)")
  need_packages dpkg-dev
  if [[ ! -f $apt/updated ]]; then
    mkdir -p "$apt/lists/partial" "$apt/cache"
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
      'Created-By: Packages' "Release: $release" | sed "s/ $release / ${3:-$release} /" |
      sort -u >"$apt/sources.list"
    apt-get "${options[@]}" update
    touch "$apt/updated"
  fi
  say "Unpacking the sources of $package in $folder"
  rm -rf "$folder.partial"
  mkdir -p "$folder.partial"
  (cd "$folder.partial" && apt-get "${options[@]}" source "$package" >/dev/null)
  mv "$folder.partial"/*/ "$folder"
  rm -r "$folder.partial"
}

# Sets self_contained to the CMake options of a self-contained build, with the image codecs.
need_dependency_sources() {
  local sources=${ONNXLIGHT_DEPENDENCY_SOURCES:-$cache/sources} pair
  # shellcheck disable=SC2034
  self_contained=(-DONNXLIGHT_SELF_CONTAINED=ON -DONNXLIGHT_DEPENDENCY_SOURCES="$sources"
    -DONNXLIGHT_USE_IMAGE_CODECS=ON)
  [[ -z ${ONNXLIGHT_DEPENDENCY_SOURCES:-} ]] || return 0
  for pair in abseil cli11 flatbuffers highway re2 utf8proc zlib tiff nlohmann-json3:json \
    libjpeg-turbo:jpeg libpng1.6:png libwebp:webp openjpeg2:openjpeg; do
    unpack_source "${pair%:*}" "$sources/${pair#*:}"
  done
  # Debian leaves out the tables that RE2's scripts write.
  if [[ ! -f $sources/re2/re2/unicode_groups.cc ]]; then
    need_packages make perl python3-six unicode-data
    PATH=/usr/bin:$PATH make -s -C "$sources/re2" REBUILD_TABLES=1 \
      re2/perl_groups.cc re2/unicode_casefold.cc re2/unicode_groups.cc
  fi
}

# Fails if the dependencies define a symbol that could clash with a program's own copy of them.
check_bundled_symbols() {
  local symbols
  symbols=$(find "build/$row" -name 'libonnxlight_bundled_*.a' -exec nm -g --defined-only {} +)
  grep -q onnxlight_png_read_row <<<"$symbols"
  if grep -E ' [BCDRT] ' <<<"$symbols" | grep -v onnxlight_; then return 1; fi
}
