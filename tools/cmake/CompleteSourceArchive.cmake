# Run by CPack. Gives the source archive its top-level files.

if(NOT CPACK_INSTALLED_DIRECTORIES)
  return()
endif()
foreach(name CMakeLists.txt CMakePresets.json CHANGELOG.md LICENSE README.md pyproject.toml
    .clang-format .clang-tidy)
  file(COPY "${CPACK_ONNXLIGHT_SOURCE_DIR}/${name}" DESTINATION "${CPACK_TEMPORARY_DIRECTORY}")
endforeach()
