# Lets a target use both the official ONNX library on our classes, and the real libprotobuf.
#
# An include path serves all of a target's sources, so such a target must not see our stand-ins for
# google/protobuf/. It sees copies of the few ONNX headers that include those, which include ours by
# its own name. The property ONNXLIGHT_BESIDE_PROTOBUF marks it.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/OnnxlightProjectTargets.cmake")

function(_onnxlight_redirect_headers root folder)
  set(include_of_protobuf "#[ \t]*include[ \t]*[<\"]google/protobuf/[^>\"]+[>\"]")
  file(GLOB_RECURSE headers RELATIVE "${root}" "${root}/onnx/*.h")
  list(FILTER headers EXCLUDE REGEX "\\.pb\\.h$")
  foreach(header IN LISTS headers)
    file(READ "${root}/${header}" text)
    if(text MATCHES "${include_of_protobuf}")
      string(REGEX REPLACE "${include_of_protobuf}" "#include \"onnxlight/compat/protobuf.h\""
        text "${text}")
      file(CONFIGURE OUTPUT "${folder}/${header}" CONTENT "@text@" @ONLY)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/${header}")
    endif()
  endforeach()
endfunction()

# Sets `result` to whether `target` links libprotobuf or gRPC, itself or through what its libraries
# pass on. One that a library links privately is no concern of the target's sources.
function(_onnxlight_links_protobuf target result)
  set(library "(^|/|::|^-l)(lib)?(protobuf(-lite)?d?|grpc(pp|\\+\\+[a-z_]*)?)(\\.[^/]*|>*)$")
  get_property(pending TARGET ${target} PROPERTY LINK_LIBRARIES)
  set(seen "")
  set(${result} OFF PARENT_SCOPE)
  while(NOT "${pending}" STREQUAL "")
    list(POP_BACK pending link)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1" link "${link}")
    if(link MATCHES "^\\$<LINK_ONLY:" OR link IN_LIST seen)
      continue()
    endif()
    list(APPEND seen "${link}")
    string(TOLOWER "${link}" name)
    if(name MATCHES "${library}")
      set(${result} ON PARENT_SCOPE)
      return()
    elseif(TARGET "${link}")
      get_property(more TARGET "${link}" PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${more})
    endif()
  endwhile()
endfunction()

function(_onnxlight_mark_targets_beside_protobuf)
  _onnxlight_targets_under("${CMAKE_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    get_property(is_chosen TARGET ${target} PROPERTY ONNXLIGHT_BESIDE_PROTOBUF SET)
    if(NOT is_chosen)
      _onnxlight_links_protobuf(${target} is_beside)
      set_property(TARGET ${target} PROPERTY ONNXLIGHT_BESIDE_PROTOBUF ${is_beside})
    endif()
  endforeach()

  # A library needs the copies itself where include_directories() puts the real headers first.
  get_property(libraries GLOBAL PROPERTY ONNXLIGHT_ONNX_LIBRARIES)
  foreach(library IN LISTS libraries)
    get_property(folders TARGET ${library} PROPERTY INCLUDE_DIRECTORIES)
    foreach(folder IN LISTS folders)
      if(EXISTS "${folder}/google/protobuf/message.h")
        set_property(TARGET ${library} PROPERTY ONNXLIGHT_BESIDE_PROTOBUF ON)
      endif()
    endforeach()
  endforeach()
endfunction()

# Makes `library`, built from `root`, give each of its users the stand-ins that it can have.
function(_onnxlight_give_stand_ins library root)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${library}_beside_protobuf")
  _onnxlight_redirect_headers("${root}" "${folder}")
  set(is_beside "$<BOOL:$<TARGET_PROPERTY:ONNXLIGHT_BESIDE_PROTOBUF>>")
  target_include_directories(${library} BEFORE PUBLIC "$<BUILD_INTERFACE:$<${is_beside}:${folder}>>")
  target_link_libraries(${library} INTERFACE
    "$<${is_beside}:onnxlight::onnx_compat>" "$<$<NOT:${is_beside}>:onnxlight::compat>")

  get_property(is_scheduled GLOBAL PROPERTY ONNXLIGHT_ONNX_LIBRARIES SET)
  set_property(GLOBAL APPEND PROPERTY ONNXLIGHT_ONNX_LIBRARIES ${library})
  if(NOT is_scheduled)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _onnxlight_mark_targets_beside_protobuf)
  endif()
endfunction()

cmake_policy(POP)
