onnxlight_bundle_fetch(https://github.com/abseil/abseil-cpp/archive/refs/tags/20220623.2.tar.gz
  773652c0fc276bcd5c461668dc112d0e3b6cde499600bfe3499c5fdda4ed4a5b LICENSE)
onnxlight_bundle_library(FOLDER "${source}/absl" INCLUDE "${source}" NAMESPACE absl
  EXCLUDE "_test|_benchmark"
  SOURCES
    base/internal/raw_logging.cc base/internal/throw_delegate.cc container/internal/raw_hash_set.cc
    hash/internal/city.cc hash/internal/hash.cc hash/internal/low_level_hash.cc numeric/int128.cc
    strings/ascii.cc strings/charconv.cc strings/match.cc strings/numbers.cc strings/str_cat.cc
    strings/str_split.cc strings/string_view.cc strings/internal/charconv_*.cc
    strings/internal/memutil.cc strings/internal/str_format/*.cc)
# Most of its time would go to the standard headers.
set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties("${source}/absl/strings/numbers.cc" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
