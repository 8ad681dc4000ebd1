onnxlight_bundle_fetch(https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz
  566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e LICENSE)
# The backend uses its headers, and these only serve their assertions.
onnxlight_bundle_library(FOLDER "${source}/hwy" INCLUDE "${source}" NAMESPACE hwy
  SOURCES abort.cc per_target.cc targets.cc)
target_compile_definitions(${target} PUBLIC $<BUILD_INTERFACE:HWY_STATIC_DEFINE>)
