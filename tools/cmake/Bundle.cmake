# Builds a dependency from its sources, as a private library whose symbols have names of our own.
# Each file in bundled/ pins one, and lists the parts of it that we use. Their own CMake files would
# build far more, and clash with the copies that the project around us may have.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW) # Unpacked files count as new.
endif()

# Makes the target onnxlight_bundled_NAME. Its file sees `name`, `target`, and in `generated` a
# folder for the headers that it writes.
function(onnxlight_bundle name)
  set(target onnxlight_bundled_${name})
  set(generated "${PROJECT_BINARY_DIR}/bundled/${name}")
  if(NOT TARGET ${target})
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundled/${name}.cmake")
  endif()
endfunction()

# Sets `source` to the folder with the sources. The names of the license files follow `sha256`.
function(onnxlight_bundle_fetch url sha256)
  set(source "${ONNXLIGHT_DEPENDENCY_SOURCES}/${name}")
  if(NOT ONNXLIGHT_DEPENDENCY_SOURCES OR NOT IS_DIRECTORY "${source}")
    string(REGEX MATCH "\\.tar\\.[a-z0-9]+$" extension "${url}")
    if(ONNXLIGHT_DEPENDENCY_SOURCES AND EXISTS "${source}${extension}")
      set(url "${source}${extension}")
    endif()
    message(STATUS "onnxlight: taking ${name} from ${url}")
    # That subfolder does not exist, so nothing is added to the build.
    FetchContent_Declare(onnxlight_${name} URL "${url}" URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(onnxlight_${name})
    FetchContent_GetProperties(onnxlight_${name} SOURCE_DIR source)
  endif()
  foreach(license IN LISTS ARGN)
    if(NOT EXISTS "${source}/${license}")
      message(FATAL_ERROR "onnxlight: ${source} is not the sources of ${name}: it lacks ${license}")
    endif()
    if(ONNXLIGHT_INSTALL)
      install(FILES "${source}/${license}"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/licenses/onnx_light/${name}")
    endif()
  endforeach()
  set(source "${source}" PARENT_SCOPE)
endfunction()

function(onnxlight_bundle_headers folder)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE "${folder}")
endfunction()

# onnxlight_bundle_library(FOLDER dir SOURCES globs... [EXCLUDE regex] INCLUDE dirs...
#                          [NAMESPACE name])
function(onnxlight_bundle_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "FOLDER;EXCLUDE;NAMESPACE" "SOURCES;INCLUDE")
  list(TRANSFORM arg_SOURCES PREPEND "${arg_FOLDER}/")
  file(GLOB files RELATIVE "${arg_FOLDER}" ${arg_SOURCES})
  if(arg_EXCLUDE)
    list(FILTER files EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  list(TRANSFORM files PREPEND "${arg_FOLDER}/")
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${files})
  foreach(folder IN LISTS arg_INCLUDE)
    target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${folder}>")
  endforeach()
  if(arg_NAMESPACE)
    target_compile_definitions(${target} PUBLIC
      "$<BUILD_INTERFACE:${arg_NAMESPACE}=onnxlight_${arg_NAMESPACE}>")
    # Abseil's types depend on the standard, so it must be ours.
    target_compile_features(${target} PRIVATE cxx_std_20)
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE /w)
  else()
    target_compile_options(${target} PRIVATE -w -ffunction-sections -fdata-sections
      $<$<CONFIG:Release>:-O2>)
  endif()
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME bundled_${name}
    POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    UNITY_BUILD OFF)
  if(ONNXLIGHT_INSTALL AND NOT BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL OFF)
    set_property(GLOBAL APPEND PROPERTY ONNXLIGHT_BUNDLED ${name})
  endif()
endfunction()

# onnxlight_bundle_rename(SYMBOLS regex DECLARED_IN globs... FOLDER dir HEADERS names...)
#
# Puts onnxlight_ before the symbols of a C library, so that a program can link another copy too.
# Users of the HEADERS in FOLDER get the new names. MSVC lacks the pragma.
function(onnxlight_bundle_rename)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "SYMBOLS;FOLDER" "DECLARED_IN;HEADERS")
  if(MSVC)
    return()
  endif()
  file(GLOB files ${arg_DECLARED_IN})
  set(symbols "")
  foreach(file IN LISTS files)
    file(READ "${file}" text)
    string(REGEX MATCHALL "[A-Za-z_][A-Za-z0-9_]*" words "${text}")
    list(FILTER words INCLUDE REGEX "^(${arg_SYMBOLS})")
    list(APPEND symbols ${words})
  endforeach()
  list(REMOVE_DUPLICATES symbols)
  list(TRANSFORM symbols REPLACE ".+" "#pragma redefine_extname \\0 onnxlight_\\0\n")
  string(JOIN "" pragmas "#pragma once\n" ${symbols})
  set(names "${generated}/renamed/onnxlight_${name}_names.h")
  file(CONFIGURE OUTPUT "${names}" CONTENT "${pragmas}")
  foreach(header IN LISTS arg_HEADERS)
    file(CONFIGURE OUTPUT "${generated}/renamed/${header}"
      CONTENT "#include \"${names}\"\n#include \"${arg_FOLDER}/${header}\"\n")
  endforeach()
  target_compile_options(${target} PRIVATE "SHELL:-include \"${names}\"")
  target_include_directories(${target} SYSTEM BEFORE INTERFACE "$<BUILD_INTERFACE:${generated}/renamed>")
endfunction()
