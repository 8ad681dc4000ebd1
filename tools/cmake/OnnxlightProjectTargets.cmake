# For the checks that look at the user's whole project, once it has been read.

include_guard(GLOBAL)

# Sets `result` to the targets that are defined in `directory` and below it.
function(_onnxlight_targets_under directory result)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _onnxlight_targets_under("${child}" below)
    list(APPEND targets ${below})
  endforeach()
  set(${result} "${targets}" PARENT_SCOPE)
endfunction()
