# onnxlight_join_by_folder(list)
#
# Replaces the sources in the variable `list` by one file for each folder, which includes them.
# CMake's own unity builds leave out a source that has options of its own. Folders stay apart so
# that a static program still links only the layers that it uses.
function(onnxlight_join_by_folder list)
  set(folders "")
  foreach(source IN LISTS ${list})
    get_filename_component(source "${source}" ABSOLUTE)
    cmake_path(GET source PARENT_PATH path)
    cmake_path(GET path FILENAME folder)
    if(NOT folder IN_LIST folders)
      list(APPEND folders ${folder})
      set(includes_of_${folder} "")
    endif()
    # Relative, so that a compiler cache can serve it to another checkout.
    file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
    string(APPEND includes_of_${folder} "#include \"${name}\"\n")
  endforeach()

  set(joined "")
  foreach(folder IN LISTS folders)
    set(file "${CMAKE_CURRENT_BINARY_DIR}/joined/${folder}_${list}.cc")
    file(CONFIGURE OUTPUT "${file}" CONTENT "${includes_of_${folder}}" @ONLY)
    set_source_files_properties("${file}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    list(APPEND joined "${file}")
  endforeach()
  set(${list} "${joined}" PARENT_SCOPE)
endfunction()
