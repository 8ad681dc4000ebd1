# CPack: a binary archive, a .deb, and a source archive.

set(CPACK_GENERATOR TGZ)
find_program(ONNXLIGHT_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(ONNXLIGHT_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The onnxlight maintainers")
set(CPACK_PACKAGE_VENDOR "The onnxlight maintainers")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "protobuf-compiler, graphviz")
# The kernels load these only for an image, so dpkg-shlibdeps does not see them.
string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS
  ", libjpeg62-turbo | libjpeg-turbo8, libopenjp2-7, libpng16-16, libtiff6, libwebp7")
# A program on the static upper parts links these itself. One on the classes alone needs none.
if(TARGET onnxlight::ops AND NOT BUILD_SHARED_LIBS AND NOT ONNXLIGHT_SELF_CONTAINED)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS
    ", libabsl-dev, libhwy-dev, libre2-dev, libutf8proc-dev, zlib1g-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It has the C++ libraries, the onnxlight command, and a plugin for protoc.")
if(TARGET onnxlight_weights AND NOT BUILD_SHARED_LIBS)
  get_target_property(has_cuda onnxlight_weights ONNXLIGHT_HAS_CUDA)
  if(has_cuda)
    string(APPEND CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "\nA program that links the library for external weights needs the CUDA toolkit.")
  endif()
endif()

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_INSTALLED_DIRECTORIES "")
foreach(folder docs generator runtime schemas tests tools)
  list(APPEND CPACK_SOURCE_INSTALLED_DIRECTORIES "${PROJECT_SOURCE_DIR}/${folder}" "/${folder}")
endforeach()
set(CPACK_SOURCE_IGNORE_FILES "/__pycache__/")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/CompleteSourceArchive.cmake")
set(CPACK_ONNXLIGHT_SOURCE_DIR "${PROJECT_SOURCE_DIR}")
include(CPack)
