# onnxlight_generate(TARGET name PROTOS files... [IMPORT_DIRS dirs...] [OUT_DIR dir] [OPTIONS ...])
#
# Generates classes from schemas, and adds them and their include path to the target. It uses
# ONNXLIGHT_PROTOC, and ONNXLIGHT_PLUGIN if that is set.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/OnnxlightLeftOut.cmake")

# Sets `names` to each file as protoc will call it, and adds the folders that this needs to `dirs`.
function(_onnxlight_name_protos files dirs names)
  set(roots ${${dirs}})
  # An import such as "onnx/onnx-ml.proto" tells the root of the file that it names.
  foreach(file IN LISTS files)
    set(imports "")
    if(EXISTS "${file}")
      file(STRINGS "${file}" imports REGEX "^[ \t]*import[ \t]")
    endif()
    foreach(import IN LISTS imports)
      if(import MATCHES "\"([^\"]+/[^\"]+)\"")
        set(imported "${CMAKE_MATCH_1}")
        foreach(other IN LISTS files)
          string(FIND "${other}\n" "/${imported}\n" position)
          if(position GREATER 0)
            string(SUBSTRING "${other}" 0 ${position} root)
            list(APPEND roots "${root}")
          endif()
        endforeach()
      endif()
    endforeach()
  endforeach()

  set(result "")
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH own_folder)
    foreach(root IN LISTS roots own_folder)
      cmake_path(IS_PREFIX root "${file}" NORMALIZE inside)
      if(inside)
        file(RELATIVE_PATH name "${root}" "${file}")
        list(APPEND result "${name}")
        list(APPEND roots "${root}")
        break()
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES roots)
  set(${dirs} "${roots}" PARENT_SCOPE)
  set(${names} "${result}" PARENT_SCOPE)
endfunction()

# Makes CMake refuse a program in which another target has ONNX classes too.
function(_onnxlight_claim_onnx_classes target)
  set_target_properties(${target} PROPERTIES
    ONNXLIGHT_ONE_SET_OF_ONNX_CLASSES ${target}
    INTERFACE_ONNXLIGHT_ONE_SET_OF_ONNX_CLASSES ${target})
endfunction()

function(onnxlight_generate)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TARGET;OUT_DIR" "PROTOS;IMPORT_DIRS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT TARGET "${arg_TARGET}" OR NOT arg_PROTOS)
    message(FATAL_ERROR "onnxlight_generate needs TARGET, an existing target, and PROTOS")
  endif()
  find_program(ONNXLIGHT_PROTOC protoc DOC "The protobuf compiler" NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ONNXLIGHT_PROTOC)
    message(FATAL_ERROR "onnxlight_generate needs protoc: install it, or set ONNXLIGHT_PROTOC")
  endif()
  if(ONNXLIGHT_PLUGIN)
    set(plugin "${ONNXLIGHT_PLUGIN}")
  elseif(TARGET onnxlight::plugin)
    set(plugin "$<TARGET_FILE:onnxlight::plugin>")
  else()
    _onnxlight_reason_for(plugin reason)
    message(FATAL_ERROR "onnxlight_generate needs the plugin, which onnxlight left out: ${reason}. "
      "ONNXLIGHT_PLUGIN can name a protoc-gen-onnxlight for this machine.")
  endif()
  if(NOT arg_OUT_DIR)
    set(arg_OUT_DIR "onnxlight_generated/${arg_TARGET}")
  endif()
  get_filename_component(out "${arg_OUT_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  foreach(kind PROTOS IMPORT_DIRS)
    set(absolute_${kind} "")
    foreach(path IN LISTS arg_${kind})
      get_filename_component(path "${path}" ABSOLUTE)
      list(APPEND absolute_${kind} "${path}")
    endforeach()
  endforeach()
  _onnxlight_name_protos("${absolute_PROTOS}" absolute_IMPORT_DIRS names)

  string(REPLACE "," ";" arg_OPTIONS "${arg_OPTIONS}")
  if("cpp_out" IN_LIST arg_OPTIONS)
    list(TRANSFORM names REPLACE "\\.proto(devel)?$" "" OUTPUT_VARIABLE stems)
    list(TRANSFORM stems APPEND ".pb")
  else()
    list(TRANSFORM names REPLACE "\\.proto3?$" "" OUTPUT_VARIABLE stems)
    list(TRANSFORM stems APPEND ".onnxlight")
  endif()
  list(TRANSFORM stems APPEND ".h" OUTPUT_VARIABLE headers)
  list(TRANSFORM stems APPEND ".cc" OUTPUT_VARIABLE sources)
  set(outputs ${headers} ${sources})
  list(TRANSFORM outputs PREPEND "${out}/")
  list(GET outputs 0 first_output)
  list(JOIN arg_OPTIONS "," options)
  list(JOIN names ", " shown)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/OnnxlightRunProtoc.cmake")
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND "${CMAKE_COMMAND}" "-DPROTOC=${ONNXLIGHT_PROTOC}" "-DPLUGIN=${plugin}"
      "-DPROTOS=${absolute_PROTOS}" "-DIMPORT_DIRS=${absolute_IMPORT_DIRS}" "-DOPTIONS=${options}"
      "-DOUT_DIR=${out}" "-DFIRST_OUTPUT=${first_output}" -P "${script}"
    DEPENDS ${absolute_PROTOS} "${plugin}" "${ONNXLIGHT_PROTOC}" "${script}"
    DEPFILE "${first_output}.d"
    COMMENT "Generating classes from ${shown}"
    VERBATIM)
  target_sources(${arg_TARGET} PRIVATE ${outputs})
  set_source_files_properties(${outputs} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${arg_TARGET} PUBLIC "$<BUILD_INTERFACE:${out}>")
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY ONNXLIGHT_GENERATED_HEADERS ${headers})

  # With cpp_out they stay in their own package, so a program may have several sets.
  foreach(file IN LISTS absolute_PROTOS)
    if(EXISTS "${file}" AND NOT "cpp_out" IN_LIST arg_OPTIONS)
      file(STRINGS "${file}" found REGEX "^[ \t]*message[ \t]+(Model|Graph|Node|Tensor)Proto[ \t{]")
      if(found MATCHES "ModelProto" AND found MATCHES "NodeProto" AND found MATCHES "TensorProto")
        _onnxlight_claim_onnx_classes(${arg_TARGET})
      endif()
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
