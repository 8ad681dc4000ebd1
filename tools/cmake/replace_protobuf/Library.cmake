# onnxlight's runtime and stand-in headers, in the terms in which projects know libprotobuf.

# Sets `result` to the file that programs link.
function(_onnxlight_runtime_file result)
  get_target_property(configurations onnxlight::runtime IMPORTED_CONFIGURATIONS)
  list(GET configurations 0 configuration)
  get_target_property(file onnxlight::runtime IMPORTED_IMPLIB_${configuration})
  if(NOT file)
    get_target_property(file onnxlight::runtime IMPORTED_LOCATION_${configuration})
  endif()
  set(${result} "${file}" PARENT_SCOPE)
endfunction()

# Sets `result` to a usage requirement, such as INCLUDE_DIRECTORIES. The stand-ins' come first.
function(_onnxlight_protobuf_usage property result)
  get_property(stand_ins TARGET onnxlight::protobuf_compat PROPERTY INTERFACE_${property})
  get_property(runtime TARGET onnxlight::runtime PROPERTY INTERFACE_${property})
  set(${result} ${stand_ins} ${runtime} PARENT_SCOPE)
endfunction()

# Sets Protobuf_NAME and PROTOBUF_NAME for the caller of the calling function.
macro(_onnxlight_set_protobuf name value)
  set(Protobuf_${name} "${value}" PARENT_SCOPE)
  set(PROTOBUF_${name} "${value}" PARENT_SCOPE)
endmacro()

# Files, not targets: projects pass them up to other folders, and export them.
function(_onnxlight_set_protobuf_locations)
  _onnxlight_runtime_file(library)
  foreach(name LIBRARY LITE_LIBRARY)
    foreach(suffix "" _RELEASE _DEBUG)
      _onnxlight_set_protobuf(${name}${suffix} "${library}")
    endforeach()
  endforeach()
  get_property(stand_ins TARGET onnxlight::protobuf_compat PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  _onnxlight_set_protobuf(INCLUDE_DIR "${stand_ins}")
  get_property(protoc GLOBAL PROPERTY ONNXLIGHT_PROTOC_WRAPPER)
  if(NOT protoc)
    set(protoc Protobuf_PROTOC_EXECUTABLE-NOTFOUND)
  endif()
  _onnxlight_set_protobuf(PROTOC_EXECUTABLE "${protoc}")
endfunction()

# Sets `result` to what the runtime's file must be linked with, without naming a target.
function(_onnxlight_system_libraries result)
  get_property(libraries TARGET onnxlight::runtime PROPERTY INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM libraries REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
  list(REMOVE_ITEM libraries Threads::Threads)
  find_package(Threads QUIET)
  set(${result} ${libraries} ${CMAKE_THREAD_LIBS_INIT} PARENT_SCOPE)
endfunction()

# Makes an imported target with a file and properties of its own, since projects read them.
function(_onnxlight_import_libprotobuf name)
  if(TARGET ${name})
    return()
  endif()
  add_library(${name} UNKNOWN IMPORTED)
  _onnxlight_runtime_file(library)
  _onnxlight_system_libraries(system_libraries)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${library}"
    IMPORTED_LOCATION_RELEASE "${library}"
    IMPORTED_LINK_INTERFACE_LANGUAGES CXX
    INTERFACE_LINK_LIBRARIES "${system_libraries}")
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS LINK_OPTIONS)
    _onnxlight_protobuf_usage(${property} values)
    set_property(TARGET ${name} PROPERTY INTERFACE_${property} ${values})
  endforeach()
endfunction()
