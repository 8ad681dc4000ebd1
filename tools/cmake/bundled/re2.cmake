# Later versions need most of Abseil.
onnxlight_bundle_fetch(https://github.com/google/re2/archive/refs/tags/2022-06-01.tar.gz
  f89c61410a072e5cbcf8c27e3a778da7d6fd2f2b5b1445cd4f4508bee946ab0f LICENSE)
onnxlight_bundle_library(FOLDER "${source}" INCLUDE "${source}" NAMESPACE re2
  SOURCES re2/*.cc util/rune.cc util/strutil.cc EXCLUDE "filter|/set\\.cc")
target_compile_definitions(${target} PRIVATE NOMINMAX)
# Most of its time would go to the standard headers.
set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties("${source}/re2/dfa.cc" "${source}/re2/onepass.cc" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
