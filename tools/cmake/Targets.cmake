# What onnxlight's own targets have in common.

# Ends the calling CMakeLists.txt, and says why, unless the condition after `reason` holds.
macro(onnxlight_require part reason)
  if(NOT (${ARGN}))
    message(STATUS "onnxlight: leaving out ${part}: ${reason}")
    if("${part}" MATCHES "^(onnxlight::|the )([a-z_]+)$")
      _onnxlight_leave_out(${CMAKE_MATCH_2} "${reason}")
    endif()
    return()
  endif()
endmacro()

# Newer protobuf comes with a package config; Debian's 3.21 has only CMake's module.
macro(onnxlight_find_protobuf)
  find_package(Protobuf CONFIG QUIET)
  if(NOT TARGET protobuf::libprotobuf)
    find_package(Protobuf MODULE QUIET)
  endif()
endmacro()

# Options that only g++ and clang know.
function(onnxlight_gnu_options target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE ${ARGN})
  endif()
endfunction()

# Leaves the code that a program never calls out of it. MSVC's linker does so by itself.
function(onnxlight_drop_unused target)
  if(APPLE)
    target_link_options(${target} PRIVATE LINKER:-dead_strip)
  elseif(NOT MSVC)
    target_link_options(${target} PRIVATE LINKER:--gc-sections)
  endif()
endfunction()

# How a program or library names its own folder to the loader.
if(APPLE)
  set(onnxlight_origin "@loader_path")
else()
  set(onnxlight_origin "$ORIGIN")
endif()

function(onnxlight_configure_target target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  # Errors are exceptions inside, whatever the flags of the project around us.
  onnxlight_gnu_options(${target} -Wall -Wextra -Wshadow -fexceptions -frtti
    $<$<BOOL:${ONNXLIGHT_WARNINGS_AS_ERRORS}>:-Werror> $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
  # g++ 12 sees overlaps in std::string's own operator+ (its bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  if(MSVC)
    # 4251 and 4275 are about the standard library's types in exported classes.
    target_compile_options(${target} PRIVATE /EHsc /GR /bigobj /permissive- /utf-8 /Zc:__cplusplus
      /wd4251 /wd4275)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
  elseif(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # There g++ spills AVX registers to a stack that it cannot align (its bug 54412).
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj,-muse-unaligned-vector-move)
  endif()
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF UNITY_BUILD_MODE GROUP)
endfunction()

# Parsing the standard library is half the time of most files. Further headers follow `target`.
function(onnxlight_precompile_headers target)
  if(ONNXLIGHT_PRECOMPILE_HEADERS)
    set(headers algorithm array atomic chrono cmath cstring deque functional map memory mutex numeric
      optional set span string unordered_map variant vector ${ARGN})
    list(TRANSFORM headers REPLACE ".+" "<\\0>")
    target_precompile_headers(${target} PRIVATE ${headers})
  endif()
endfunction()

function(onnxlight_add_program target)
  add_executable(${target} ${ARGN})
  onnxlight_configure_target(${target})
  # As much as on Linux, which the highest limits on nesting count on. Windows gives 1 or 2 MiB.
  if(MSVC)
    target_link_options(${target} PRIVATE /STACK:8388608)
  elseif(WIN32)
    target_link_options(${target} PRIVATE LINKER:--stack,8388608)
  endif()
  file(RELATIVE_PATH libraries "/${CMAKE_INSTALL_BINDIR}" "/${CMAKE_INSTALL_LIBDIR}")
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
    INSTALL_RPATH "${onnxlight_origin}/${libraries}"
    INSTALL_RPATH_USE_LINK_PATH ON)
  if(EMSCRIPTEN)
    # Our own programs are for node, with its files, and with the stack that they have elsewhere.
    target_link_options(${target} PRIVATE -sNODERAWFS -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH
      -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=8MB)
  endif()
endfunction()

# With CMAKE_UNITY_BUILD a folder is compiled as one file. Highway includes a file of vector code
# again for each instruction set, so that stays alone.
function(onnxlight_group_by_folder)
  foreach(source IN LISTS ARGN)
    get_filename_component(source "${source}" ABSOLUTE)
    if(source MATCHES "/runtime/onnxlight/(.+/)?([a-z]+)/[a-z_0-9]+\\.cc$")
      set(folder ${CMAKE_MATCH_2})
      file(STRINGS "${source}" vector_code REGEX "hwy/foreach_target.h")
      if(NOT vector_code)
        set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
      endif()
    endif()
  endforeach()
endfunction()

# Makes onnxlight::NAME.
function(onnxlight_add_library name)
  add_library(onnxlight_${name} ${ARGN})
  if(CMAKE_UNITY_BUILD)
    onnxlight_group_by_folder(${ARGN})
  endif()
  add_library(onnxlight::${name} ALIAS onnxlight_${name})
  onnxlight_configure_target(onnxlight_${name})
  onnxlight_gnu_options(onnxlight_${name} -ffunction-sections -fdata-sections)
  # The first is built at two levels of optimization, and the second has few files.
  if(NOT name MATCHES "^(runtime|onnx)$")
    onnxlight_precompile_headers(onnxlight_${name})
  endif()
  set_target_properties(onnxlight_${name} PROPERTIES
    EXPORT_NAME ${name}
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "${onnxlight_origin}"
    # Windows finds a DLL beside the program.
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  if(BUILD_SHARED_LIBS AND NOT WIN32 AND NOT APPLE)
    # Visibility alone would still export the standard library's templates.
    set(exports "${PROJECT_BINARY_DIR}/exports.map")
    file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: *${ONNX_LIGHT_NAMESPACE}*; local: *; };\n")
    target_link_options(onnxlight_${name} PRIVATE "LINKER:--version-script=${exports}")
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT ONNXLIGHT_INSTALL)
    set_target_properties(onnxlight_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
