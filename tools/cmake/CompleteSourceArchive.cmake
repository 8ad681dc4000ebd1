# Run by CPack. Gives the source archive its top-level files, and in prebuilt/ the generated classes
# and the DLPack header, so that it builds with nothing but a compiler.

if(NOT CPACK_INSTALLED_DIRECTORIES)
  return()
endif()
if(CPACK_ONNXLIGHT_OWN_SCHEMA)
  message(FATAL_ERROR "Make the source archive in a build without ONNXLIGHT_ONNX_PROTOS")
endif()
execute_process(
  COMMAND "${CMAKE_COMMAND}" --build "${CPACK_ONNXLIGHT_BINARY_DIR}" --target onnxlight_onnx
  COMMAND_ERROR_IS_FATAL ANY)
foreach(name CMakeLists.txt CMakePresets.json LICENSE README.md pyproject.toml .clang-format .clang-tidy)
  file(COPY "${CPACK_ONNXLIGHT_SOURCE_DIR}/${name}" DESTINATION "${CPACK_TEMPORARY_DIRECTORY}")
endforeach()
set(built "${CPACK_ONNXLIGHT_BINARY_DIR}/include/onnxlight")
file(COPY "${built}/generated/" "${built}/third_party/"
  DESTINATION "${CPACK_TEMPORARY_DIRECTORY}/prebuilt" PATTERN "*.d" EXCLUDE)
