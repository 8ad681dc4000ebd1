# Install rules: libraries, programs, headers, the package config and pkg-config files.

include(CMakePackageConfigHelpers)
set(headers_dir "${CMAKE_INSTALL_INCLUDEDIR}/onnxlight")
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/onnxlight")
set(licenses_dir "${CMAKE_INSTALL_DATADIR}/licenses/onnx_light")

foreach(target onnxlight_runtime onnxlight_onnx onnxlight_compat protoc-gen-onnxlight onnxlight_command)
  if(TARGET ${target})
    install(TARGETS ${target} EXPORT onnxlight)
  endif()
endforeach()
install(EXPORT onnxlight FILE onnxlightTargets.cmake NAMESPACE onnxlight:: DESTINATION "${config_dir}")
write_basic_package_version_file(onnxlightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/onnxlightConfigVersion.cmake"
  tools/cmake/onnxlightConfig.cmake
  tools/cmake/OnnxlightGenerate.cmake
  tools/cmake/OnnxlightOnnxLibrary.cmake
  tools/cmake/OnnxlightRunProtoc.cmake
  DESTINATION "${config_dir}")

install(DIRECTORY runtime/onnxlight/ "${PROJECT_BINARY_DIR}/include/onnxlight/"
  DESTINATION "${headers_dir}" FILES_MATCHING PATTERN "*.h")
install(DIRECTORY schemas DESTINATION "${CMAKE_INSTALL_DATADIR}/onnxlight"
  FILES_MATCHING PATTERN "*.proto")
install(FILES README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES LICENSE DESTINATION "${licenses_dir}")
# DLPack is under Apache-2.0 too, and its header names the copyright holders.
install(FILES LICENSE DESTINATION "${licenses_dir}/dlpack")

# The files find the prefix from their own place, so an unpacked archive works anywhere.
function(onnxlight_install_pkg_config name requires libs cflags)
  set(pc_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH include_dir "${pc_dir}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/${name}.pc" @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@include_dir@

Name: @name@
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Requires: @requires@
Libs: @libs@
Cflags: @cflags@
]])
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

get_property(definitions TARGET onnxlight_runtime PROPERTY INTERFACE_COMPILE_DEFINITIONS)
list(TRANSFORM definitions PREPEND " -D")
list(JOIN definitions "" definitions)
set(own "-I\${includedir}/onnxlight")
onnxlight_install_pkg_config(onnxlight-runtime "" "-L\${libdir} -lonnxlight_runtime -pthread"
  "-I\${includedir} ${own}/bare ${own}/third_party${definitions}")
if(TARGET onnxlight_onnx)
  onnxlight_install_pkg_config(onnxlight onnxlight-runtime "-L\${libdir} -lonnxlight_onnx"
    "${own}/generated")
endif()
if(TARGET onnxlight_compat)
  onnxlight_install_pkg_config(onnxlight-compat onnxlight "" "${own}/stand_ins -DONNX_LIGHT_COMPAT")
endif()
