# The protoc of a switched project: onnxlight-protoc, linked into the build under protoc's name.

# Sets the global property ONNXLIGHT_PROTOC_WRAPPER, or warns and leaves it empty.
function(_onnxlight_make_protoc)
  set(folder "${CMAKE_BINARY_DIR}/onnxlight/bin")

  # A protoc that the user named for the project is the one to wrap.
  foreach(variable Protobuf_PROTOC_EXECUTABLE PROTOBUF_PROTOC_EXECUTABLE)
    set(named "$CACHE{${variable}}")
    cmake_path(IS_PREFIX folder "${named}" is_wrapper)
    if(named AND NOT is_wrapper)
      set(ONNXLIGHT_PROTOC "${named}" CACHE FILEPATH "The protobuf compiler" FORCE)
    endif()
    unset(${variable} CACHE)
  endforeach()
  set(CMAKE_IGNORE_PATH ${CMAKE_IGNORE_PATH} "${folder}")
  find_program(ONNXLIGHT_PROTOC protoc DOC "The protobuf compiler" NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ONNXLIGHT_PROTOC)
    message(WARNING "onnxlight: compiling a schema needs protoc. Install it, or set ONNXLIGHT_PROTOC.")
    return()
  endif()

  if(ONNXLIGHT_PLUGIN)
    set(plugin "${ONNXLIGHT_PLUGIN}")
  elseif(TARGET onnxlight::plugin)
    get_target_property(plugin onnxlight::plugin LOCATION)
  else()
    message(WARNING "onnxlight: compiling a schema needs the plugin, which this onnxlight was built "
      "without. Set ONNXLIGHT_PLUGIN to a protoc-gen-onnxlight for the host.")
    return()
  endif()

  cmake_path(GET plugin EXTENSION suffix)
  cmake_path(REPLACE_FILENAME plugin "onnxlight-protoc${suffix}" OUTPUT_VARIABLE program)
  if(NOT EXISTS "${program}")
    message(FATAL_ERROR "onnxlight: ${program} is missing. It is built with the plugin, and must "
      "stay beside it.")
  endif()
  set(wrapper "${folder}/protoc${suffix}")
  file(CONFIGURE OUTPUT "${folder}/onnxlight-programs.txt" @ONLY
    CONTENT "@ONNXLIGHT_PROTOC@\n@plugin@\n")
  file(CREATE_LINK "${program}" "${wrapper}" SYMBOLIC COPY_ON_ERROR)
  set_property(GLOBAL PROPERTY ONNXLIGHT_PROTOC_WRAPPER "${wrapper}")
  set_property(GLOBAL PROPERTY ONNXLIGHT_PROTOC_INPUTS
    "${wrapper}" "${plugin}" "${folder}/onnxlight-programs.txt")
  # For projects that call find_program themselves.
  set(CMAKE_PROGRAM_PATH "${folder}" ${CMAKE_PROGRAM_PATH} PARENT_SCOPE)
endfunction()
