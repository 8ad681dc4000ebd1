onnxlight_require(onnxlight::c_api "ONNXLIGHT_BUILD_C_API is off" ONNXLIGHT_BUILD_C_API)
onnxlight_require(onnxlight::c_api "it needs onnxlight::workbench" TARGET onnxlight::workbench)
onnxlight_require(onnxlight::c_api "WebAssembly has no shared libraries" NOT EMSCRIPTEN)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
file(GLOB custom_sources CONFIGURE_DEPENDS custom/*.cc)
if(WIN32)
  set(loader ../system/windows_c_abi.cc)
else()
  set(loader ../system/posix_c_abi.cc)
endif()
onnxlight_add_library(c_api STATIC ${sources} ${custom_sources} ${loader})
# The files are short, and most of their time would go to the same headers.
set_target_properties(onnxlight_c_api PROPERTIES UNITY_BUILD ON)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP c_api)
set_source_files_properties(${custom_sources} PROPERTIES UNITY_GROUP custom)
set_source_files_properties(entry_points.cc ${loader} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(onnxlight_c_api PRIVATE $<$<CONFIG:Release>:-O1>
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_compile_definitions(onnxlight_c_api PRIVATE ONNXLIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(onnxlight_c_api PRIVATE onnxlight::workbench ${CMAKE_DL_LIBS})

include("${PROJECT_SOURCE_DIR}/tools/cmake/OnnxruntimeLibrary.cmake")
