# onnxlight::c_api_shared: the C API as one file, under onnxruntime's names and with its exports.

set(entry_points OrtGetApiBase OrtSessionOptionsAppendExecutionProvider_CPU)
set(newest_minor 32)
# These releases had their full version as their SONAME. Later ones have libonnxruntime.so.1.
set(old_sonames 1.14.0 1.14.1 1.15.0 1.15.1 1.16.0 1.16.1 1.16.2 1.16.3 1.17.0 1.17.1 1.17.3 1.18.0 1.18.1)

set(shared onnxlight_c_api_shared)
set(folder "${PROJECT_BINARY_DIR}/lib/onnxlight/onnxruntime")
add_library(${shared} SHARED entry_points.cc)
add_library(onnxlight::c_api_shared ALIAS ${shared})
onnxlight_configure_target(${shared})
onnxlight_drop_unused(${shared})
if(BUILD_SHARED_LIBS AND NOT WIN32)
  # The objects of the layers, and not their libraries. On Windows those would export their symbols.
  onnxlight_find_dependency(abseil)
  onnxlight_find_dependency(highway)
  onnxlight_find_dependency(json)
  if(ONNXLIGHT_WITH_CUDA)
    find_package(CUDAToolkit QUIET)
  endif()
  find_package(Threads REQUIRED)
  foreach(layer runtime onnx ops core kernels ir analysis weights passes cpu ort_reader ort workbench c_api)
    if(TARGET onnxlight_${layer})
      get_property(links TARGET onnxlight_${layer} PROPERTY LINK_LIBRARIES)
      list(FILTER links EXCLUDE REGEX "^onnxlight::")
      target_sources(${shared} PRIVATE "$<FILTER:$<TARGET_OBJECTS:onnxlight_${layer}>,EXCLUDE,/entry_points>")
      target_link_libraries(${shared} PRIVATE ${links})
    endif()
  endforeach()
else()
  target_link_libraries(${shared} PRIVATE onnxlight::c_api)
endif()
target_include_directories(${shared} PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_compile_definitions(${shared} PRIVATE ONNX_LIGHT_NAMESPACE=${ONNX_LIGHT_NAMESPACE})
set_target_properties(${shared} PROPERTIES
  EXPORT_NAME c_api_shared
  OUTPUT_NAME onnxruntime
  VERSION 1.${newest_minor}.0
  SOVERSION 1
  CXX_VISIBILITY_PRESET default
  INSTALL_RPATH_USE_LINK_PATH ON
  LIBRARY_OUTPUT_DIRECTORY "${folder}"
  RUNTIME_OUTPUT_DIRECTORY "${folder}"
  ARCHIVE_OUTPUT_DIRECTORY "${folder}")
if(NOT PROJECT_IS_TOP_LEVEL AND NOT ONNXLIGHT_INSTALL)
  set_target_properties(${shared} PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(WIN32)
  list(JOIN entry_points "\n" names)
  file(CONFIGURE OUTPUT onnxruntime.def CONTENT "EXPORTS\n${names}\n")
  target_sources(${shared} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/onnxruntime.def")
  set_target_properties(${shared} PROPERTIES PREFIX "")
  if(MINGW AND NOT BUILD_SHARED_LIBS)
    target_link_options(${shared} PRIVATE -static)
  endif()
elseif(APPLE)
  list(TRANSFORM entry_points PREPEND "LINKER:-exported_symbol,_" OUTPUT_VARIABLE options)
  target_link_options(${shared} PRIVATE ${options})
else()
  # A client asks for the version of its own release, and the loader wants to find that defined. It
  # then takes a symbol that has no version, as the entry points have: no pattern here matches them.
  set(script "HIDDEN { local: [!O]*; O[!r]*; };\n")
  foreach(minor RANGE 14 ${newest_minor})
    foreach(patch RANGE 9)
      string(APPEND script "VERS_1.${minor}.${patch} {};\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT onnxruntime.map CONTENT "${script}")
  target_link_options(${shared} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/onnxruntime.map"
    LINKER:--as-needed)
  file(MAKE_DIRECTORY "${folder}")
  foreach(version IN LISTS old_sonames)
    set(link "${folder}/libonnxruntime.so.${version}")
    file(CREATE_LINK libonnxruntime.so.1.${newest_minor}.0 "${link}" SYMBOLIC)
    set_property(TARGET ${shared} APPEND PROPERTY ONNXLIGHT_OLDER_NAMES "${link}")
  endforeach()
endif()
