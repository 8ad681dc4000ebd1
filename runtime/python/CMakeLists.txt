# The Python package. A build assembles it in the folder python/, and a wheel takes the component.
onnxlight_require("the Python package" "ONNXLIGHT_BUILD_PYTHON is off" ONNXLIGHT_BUILD_PYTHON)
onnxlight_require("the Python package" "it needs static libraries" NOT BUILD_SHARED_LIBS)
if(NOT Python_EXECUTABLE)
  # Not cached, so that a build follows the environment that is active.
  find_program(Python_EXECUTABLE NAMES python3 python NO_CACHE)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module NumPy)
onnxlight_require("the Python package" "Python 3.11 with its headers and numpy was not found" Python_FOUND)
onnxlight_find_dependency(abseil flat_hash_map inlined_vector)

file(GLOB sources CONFIGURE_DEPENDS messages/*.cc)
add_library(onnxlight_python_messages STATIC ${sources})
onnxlight_configure_target(onnxlight_python_messages)
target_compile_options(onnxlight_python_messages PRIVATE $<$<CONFIG:Release>:-O2>)
target_include_directories(onnxlight_python_messages PUBLIC .)
target_link_libraries(onnxlight_python_messages PUBLIC onnxlight::onnx Python::Module PRIVATE ${abseil})

set(package "${PROJECT_BINARY_DIR}/python/onnxlight")
file(MAKE_DIRECTORY "${package}")
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/onnxlight" onnxlight/*.py*)
foreach(name IN LISTS modules ITEMS py.typed)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/onnxlight/${name}" "${package}/${name}" COPY_ON_ERROR SYMBOLIC)
endforeach()

if(TARGET onnxlight_verbs AND TARGET onnxlight::ort)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3 CONFIG QUIET)
  onnxlight_require("the Python package" "nanobind was not found" nanobind_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
  # A domain of its own, or our translator would also take the exceptions of onnx's extension.
  nanobind_add_module(onnxlight_python NB_DOMAIN onnxlight NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
  target_compile_options(onnxlight_python PRIVATE $<$<CONFIG:Release>:-O1>)
  target_compile_definitions(onnxlight_python PRIVATE ONNXLIGHT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(onnxlight_python PRIVATE onnxlight_verbs onnxlight::ort Python::NumPy)
  onnxlight_drop_unused(onnxlight_python)
  if(NOT WIN32 AND NOT APPLE)
    target_link_options(onnxlight_python PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  if(SKBUILD)
    install(TARGETS onnxlight_python LIBRARY DESTINATION onnxlight COMPONENT python)
  endif()
elseif(ONNXLIGHT_BUILD_TESTS)
  # The messages alone, which is what the sanitizers' builds test.
  Python_add_library(onnxlight_python MODULE WITH_SOABI "${PROJECT_SOURCE_DIR}/tests/python/messages_module.cc")
else()
  message(FATAL_ERROR "The Python package needs the command and onnxlight::ort, which were left out.")
endif()
onnxlight_configure_target(onnxlight_python)
target_link_libraries(onnxlight_python PRIVATE onnxlight_python_messages)
set_target_properties(onnxlight_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "$<1:${package}>")
set_target_properties(onnxlight_python_messages PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Each folder is compiled as one file, since their headers take most of the time.
set_target_properties(onnxlight_python onnxlight_python_messages PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 0)
