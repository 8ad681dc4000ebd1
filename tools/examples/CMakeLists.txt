# edit_model.cc is built by tools/quickstart.sh.
if(PROJECT_IS_TOP_LEVEL AND TARGET onnxlight::cpu)
  onnxlight_add_program(run_model run_model.cc)
  target_link_libraries(run_model PRIVATE onnxlight::cpu)
  onnxlight_drop_unused(run_model)
  if(NOT ONNXLIGHT_BUILD_TESTS)
    set_target_properties(run_model PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()

# Each folder is a project of its own, which a user can copy. This builds one with our warnings, if
# the pkg-config modules that follow `part` are there.
function(onnxlight_add_example name part)
  pkg_check_modules(${name}_libraries QUIET ${ARGN})
  list(JOIN ARGN ", " modules)
  onnxlight_require("the example ${name}" "it needs onnxlight::${part}, ${modules}"
    TARGET onnxlight::${part} AND ${name}_libraries_FOUND)
  add_subdirectory(${name})
  onnxlight_configure_target(${name})
  # One file compiles in half the time, and -O1 is enough, since the libraries do the work.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE BATCH
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
  onnxlight_gnu_options(${name} $<$<CONFIG:Release>:-O1>)
  if(NOT ONNXLIGHT_BUILD_TESTS)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# The libraries that pkg-config offers suit neither a cross build nor one that brings its own.
if(NOT PROJECT_IS_TOP_LEVEL OR CMAKE_CROSSCOMPILING OR ONNXLIGHT_SELF_CONTAINED OR SKBUILD)
  return()
endif()
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  onnxlight_add_example(chat cpu nlohmann_json re2)
  onnxlight_add_example(classify cpu libexif)
  onnxlight_add_example(custom_kernel cpu libutf8proc)
  onnxlight_add_example(detect_speech cpu samplerate sndfile)
  onnxlight_add_example(to_npz onnx libzip)
endif()
