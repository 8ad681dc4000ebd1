# Remembers why a part was not built, and tells whoever asks for it. Such a part has no target, so
# that if(TARGET) stays true to its word.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/OnnxlightProjectTargets.cmake")

# Sets `result` to why `part`, such as cpu, was left out, or to nothing.
function(_onnxlight_reason_for part result)
  # These are left out together with another.
  string(REGEX REPLACE "^(onnx|protobuf)_compat$" "compat" part "${part}")
  string(REGEX REPLACE "^ort_reader$" "ort" part "${part}")
  get_property(reason GLOBAL PROPERTY ONNXLIGHT_REASON_FOR_${part})
  set(${result} "${reason}" PARENT_SCOPE)
endfunction()

function(_onnxlight_leave_out part reason)
  # Name the first cause, and not the parts in between.
  if(reason MATCHES "^it needs onnxlight::([a-z_]+)$")
    _onnxlight_reason_for(${CMAKE_MATCH_1} deeper)
    if(deeper MATCHES "^it needs onnxlight::")
      set(reason "${deeper}")
    elseif(deeper)
      string(APPEND reason ", and ${deeper}")
    endif()
  endif()
  set_property(GLOBAL PROPERTY ONNXLIGHT_REASON_FOR_${part} "${reason}")
  set_property(GLOBAL APPEND PROPERTY ONNXLIGHT_LEFT_OUT ${part})
endfunction()

function(_onnxlight_report_links target property severity)
  get_property(links TARGET ${target} PROPERTY ${property})
  foreach(link IN LISTS links)
    string(REGEX REPLACE "^lib_onnx_proto$" "onnxlight::onnx" name "${link}")
    string(REGEX REPLACE "^onnx_(core|kernels)$" "onnxlight::\\1" name "${name}")
    if(name MATCHES "^onnxlight::([a-z_]+)$")
      _onnxlight_reason_for(${CMAKE_MATCH_1} reason)
      if(reason AND NOT TARGET ${link})
        message(${severity} "${target} links ${link}, which onnxlight left out: ${reason}.")
      endif()
    endif()
  endforeach()
endfunction()

function(_onnxlight_report_links_to_left_out_parts)
  _onnxlight_targets_under("${CMAKE_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    _onnxlight_report_links(${target} LINK_LIBRARIES FATAL_ERROR)
  endforeach()
  # These fail only if something links the target in turn, which CMake then reports.
  foreach(target IN LISTS targets)
    _onnxlight_report_links(${target} INTERFACE_LINK_LIBRARIES WARNING)
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _onnxlight_report_links_to_left_out_parts)

cmake_policy(POP)
