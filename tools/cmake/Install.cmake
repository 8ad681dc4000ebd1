# Install rules: libraries, programs, headers, the package config and pkg-config files.

include(CMakePackageConfigHelpers)
set(headers_dir "${CMAKE_INSTALL_INCLUDEDIR}/onnxlight")
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/onnxlight")
set(licenses_dir "${CMAKE_INSTALL_DATADIR}/licenses/onnx_light")

set(upper_parts ops core kernels ir analysis weights passes cpu ort_reader ort workbench c_api)
get_property(bundled GLOBAL PROPERTY ONNXLIGHT_BUNDLED)
list(TRANSFORM bundled PREPEND bundled_)
list(APPEND upper_parts ${bundled})
list(TRANSFORM upper_parts PREPEND onnxlight_ OUTPUT_VARIABLE upper_targets)
foreach(target onnxlight_runtime onnxlight_onnx onnxlight_compat onnxlight_onnx_compat
    onnxlight_protobuf_compat ${upper_targets} protoc-gen-onnxlight onnxlight-protoc onnxlight_command)
  if(TARGET ${target})
    install(TARGETS ${target} EXPORT onnxlight)
  endif()
endforeach()
# Where no loader looks by itself, so that it shadows no real onnxruntime.
if(TARGET onnxlight_c_api_shared)
  set(stand_in_dir "${CMAKE_INSTALL_LIBDIR}/onnxlight/onnxruntime")
  install(TARGETS onnxlight_c_api_shared EXPORT onnxlight DESTINATION "${stand_in_dir}")
  get_property(older_names TARGET onnxlight_c_api_shared PROPERTY ONNXLIGHT_OLDER_NAMES)
  install(FILES ${older_names} DESTINATION "${stand_in_dir}")
endif()
install(EXPORT onnxlight FILE onnxlightTargets.cmake NAMESPACE onnxlight:: DESTINATION "${config_dir}")
write_basic_package_version_file(onnxlightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
get_property(left_out GLOBAL PROPERTY ONNXLIGHT_LEFT_OUT)
set(reasons "# Why this build lacks the parts that it lacks.\n")
foreach(part IN LISTS left_out)
  _onnxlight_reason_for(${part} reason)
  string(APPEND reasons "_onnxlight_leave_out(${part} [[${reason}]])\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/onnxlightReasons.cmake" CONTENT "@reasons@" @ONLY)
install(FILES
  "${PROJECT_BINARY_DIR}/onnxlightConfigVersion.cmake"
  "${PROJECT_BINARY_DIR}/onnxlightReasons.cmake"
  tools/cmake/onnxlightConfig.cmake
  tools/cmake/OnnxlightBesideProtobuf.cmake
  tools/cmake/OnnxlightGenerate.cmake
  tools/cmake/OnnxlightLeftOut.cmake
  tools/cmake/OnnxlightOnnxLibrary.cmake
  tools/cmake/OnnxlightProjectTargets.cmake
  tools/cmake/OnnxlightRunProtoc.cmake
  tools/cmake/OnnxlightSystemLibraries.cmake
  DESTINATION "${config_dir}")

file(RELATIVE_PATH config_from_data "${CMAKE_INSTALL_FULL_DATADIR}/onnxlight"
  "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/onnxlight")
configure_file(tools/cmake/replace_protobuf/replace-protobuf.cmake.in replace-protobuf.cmake @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/replace-protobuf.cmake" DESTINATION "${CMAKE_INSTALL_DATADIR}/onnxlight")
install(DIRECTORY tools/cmake/replace_protobuf DESTINATION "${config_dir}" PATTERN "*.in" EXCLUDE)

function(onnxlight_install_headers folder)
  install(DIRECTORY runtime/onnxlight/${folder} DESTINATION "${headers_dir}"
    FILES_MATCHING PATTERN "*.h" ${ARGN})
endfunction()

install(DIRECTORY "${PROJECT_BINARY_DIR}/include/onnxlight/" DESTINATION "${headers_dir}"
  FILES_MATCHING PATTERN "*.h" PATTERN "*.inc")
foreach(folder bare compat io model reflection text well_known wire)
  onnxlight_install_headers(${folder})
endforeach()
onnxlight_install_headers(system
  REGEX "/(backup|cgroup|new_folders|page_choice|platform|posix.*|processor.*|program|save_method|win32).h$" EXCLUDE)
onnxlight_install_headers(json
  REGEX "/(base64|field_path|forms|lexer|printer|reader|scalars|writer).h$" EXCLUDE)
# Of the upper parts, only what users may include.
set(core_private "/(plan|bytes_owner.h|memory_pool.h)$")
set(ir_private "/(names|pattern_term).h$")
set(passes_private "/(float16|settled|(batch_normalization|edit_rules|folding|scratch_weights|splice).h)$")
set(ops_private "/row.h$")
set(weights_private "/(cuda_context|json|upload|weight_config).h$")
foreach(part ops core ir passes weights)
  if(TARGET onnxlight_${part})
    onnxlight_install_headers(${part} REGEX "${${part}_private}" EXCLUDE)
  endif()
endforeach()
foreach(part kernels cpu ort)
  if(TARGET onnxlight_${part})
    install(FILES runtime/onnxlight/${part}/${part}.h DESTINATION "${headers_dir}/${part}")
  endif()
endforeach()
if(TARGET onnxlight_ort_reader)
  install(FILES runtime/onnxlight/ort/reader.h DESTINATION "${headers_dir}/ort")
endif()
# Their folders hold what is internal.
foreach(part analysis workbench)
  if(TARGET onnxlight_${part})
    file(GLOB headers runtime/onnxlight/${part}/*.h)
    install(FILES ${headers} DESTINATION "${headers_dir}/${part}")
  endif()
endforeach()
if(TARGET onnxlight_analysis)
  set(shapes runtime/onnxlight/analysis/shapes)
  install(FILES ${shapes}/rule.h ${shapes}/size.h ${shapes}/type.h
    DESTINATION "${headers_dir}/analysis/shapes")
endif()
if(TARGET onnxlight_kernels)
  install(DIRECTORY runtime/onnxlight/kernels/toolkit DESTINATION "${headers_dir}/kernels"
    FILES_MATCHING PATTERN "*.h")
endif()
install(DIRECTORY schemas DESTINATION "${CMAKE_INSTALL_DATADIR}/onnxlight"
  FILES_MATCHING PATTERN "*.proto" PATTERN generated EXCLUDE PATTERN ort EXCLUDE)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY tools/examples DESTINATION "${CMAKE_INSTALL_DOCDIR}/tools"
  REGEX "/__pycache__$|/examples/CMakeLists.txt$" EXCLUDE)
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES LICENSE DESTINATION "${licenses_dir}")
# The interface that model/dlpack_types.h declares is under Apache-2.0 too.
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
set(libs "-L\${libdir} -lonnxlight_runtime -pthread")
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  string(APPEND libs " -Wl,-Bsymbolic-functions") # As the target does, for the same reason.
endif()
onnxlight_install_pkg_config(onnxlight-runtime "" "${libs}"
  "-I\${includedir} ${own}/bare ${own}/third_party${definitions}")
if(TARGET onnxlight_onnx)
  onnxlight_install_pkg_config(onnxlight onnxlight-runtime "-L\${libdir} -lonnxlight_onnx"
    "${own}/generated")
endif()
if(TARGET onnxlight_protobuf_compat)
  onnxlight_install_pkg_config(onnxlight-protobuf-compat onnxlight-runtime "" "${own}/protobuf_stand_ins")
endif()
if(TARGET onnxlight_compat)
  onnxlight_install_pkg_config(onnxlight-onnx-compat onnxlight ""
    "${own}/onnx_stand_ins -DONNX_LIGHT_COMPAT")
  onnxlight_install_pkg_config(onnxlight-compat onnxlight "" "${own}/stand_ins -DONNX_LIGHT_COMPAT")
endif()
foreach(part IN LISTS upper_parts)
  if(NOT TARGET onnxlight_${part})
    continue()
  endif()
  set(requires "")
  set(libs "-L\${libdir} -lonnxlight_${part}")
  get_target_property(links onnxlight_${part} LINK_LIBRARIES)
  list(REMOVE_DUPLICATES links)
  foreach(link IN LISTS links)
    if(link STREQUAL "onnxlight::onnx")
      list(APPEND requires onnxlight)
    elseif(link MATCHES "^onnxlight::(.+)")
      list(APPEND requires onnxlight-${CMAKE_MATCH_1})
    elseif(BUILD_SHARED_LIBS)
      # The library names the rest itself.
    elseif(link MATCHES "^onnxlight_(bundled_.+)")
      list(APPEND requires onnxlight-${CMAKE_MATCH_1})
    elseif(link MATCHES "^absl::(.+)")
      list(APPEND requires absl_${CMAKE_MATCH_1})
    elseif(link STREQUAL "hwy::hwy")
      list(APPEND requires libhwy)
    elseif(link STREQUAL "CUDA::cudart_static")
      string(APPEND libs " ${CUDA_cudart_static_LIBRARY} -ldl -lrt")
    elseif(link STREQUAL "dl")
      string(APPEND libs " -ldl")
    elseif(IS_ABSOLUTE "${link}")
      string(APPEND libs " ${link}")
    endif()
  endforeach()
  list(JOIN requires ", " requires)
  onnxlight_install_pkg_config(onnxlight-${part} "${requires}" "${libs}" "")
endforeach()
