onnxlight_require(onnxlight::compat "ONNXLIGHT_BUILD_COMPAT is off" ONNXLIGHT_BUILD_COMPAT)

set(include_dir "${PROJECT_BINARY_DIR}/include/onnxlight")

# Each kind of stand-in has a folder of its own, and stand_ins/ has both kinds.
function(write_stand_in kind path content)
  foreach(folder ${kind}_stand_ins stand_ins)
    file(CONFIGURE OUTPUT "${include_dir}/${folder}/${path}" CONTENT "${content}" @ONLY)
  endforeach()
endfunction()

function(add_stand_in_target name folder)
  add_library(onnxlight_${name} INTERFACE)
  add_library(onnxlight::${name} ALIAS onnxlight_${name})
  target_include_directories(onnxlight_${name} INTERFACE "$<BUILD_INTERFACE:${include_dir}/${folder}>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/onnxlight/${folder}>")
  target_link_libraries(onnxlight_${name} INTERFACE ${ARGN})
  set_target_properties(onnxlight_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

include(ProtobufHeaders.cmake)
set(missing_headers ${protobuf_headers})

# Makes <google/protobuf/NAME> include `header`.
macro(protobuf_stand_in name header)
  write_stand_in(protobuf google/protobuf/${name} "#include \"${header}\"\n")
  list(REMOVE_ITEM missing_headers ${name})
endmacro()

foreach(name
    io/coded_stream io/zero_copy_stream io/zero_copy_stream_impl io/zero_copy_stream_impl_lite
    map message message_lite repeated_field repeated_ptr_field text_format
    util/message_differencer)
  protobuf_stand_in(${name}.h onnxlight/compat/protobuf.h)
endforeach()

foreach(name json/json stubs/status util/json_util util/type_resolver util/type_resolver_util)
  protobuf_stand_in(${name}.h onnxlight/compat/json_util.h)
endforeach()
protobuf_stand_in(util/time_util.h onnxlight/compat/time_util.h)
foreach(name any duration empty field_mask struct timestamp wrappers)
  write_stand_in(protobuf google/protobuf/${name}.pb.h
    "#include \"onnxlight/compat/protobuf.h\"\n#include \"onnxlight/well_known/${name}.onnxlight.h\"\n")
  list(REMOVE_ITEM missing_headers ${name}.pb.h)
endforeach()
foreach(name io/tokenizer runtime_version stubs/logging stubs/port)
  protobuf_stand_in(${name}.h onnxlight/compat/protobuf.h)
endforeach()
protobuf_stand_in(port_def.inc onnxlight/compat/port_def.h)
protobuf_stand_in(port_undef.inc onnxlight/compat/port_undef.h)
protobuf_stand_in(util/delimited_message_util.h onnxlight/compat/delimited_message_util.h)

# CMake's FindProtobuf reads the version from the text of this one.
file(STRINGS protobuf.h version REGEX "^#define GOOGLE_PROTOBUF_VERSION ")
write_stand_in(protobuf google/protobuf/stubs/common.h
  "#include \"onnxlight/compat/protobuf.h\"\n${version}\n")
list(REMOVE_ITEM missing_headers stubs/common.h)
foreach(name descriptor dynamic_message generated_enum_reflection generated_enum_util reflection
    unknown_field_set)
  protobuf_stand_in(${name}.h onnxlight/compat/protobuf.h)
endforeach()

# The system's copy would give hundreds of errors, and so would going on after an #error. A file
# that is not found stops the compiler.
foreach(name IN LISTS missing_headers)
  write_stand_in(protobuf google/protobuf/${name}
    "#include \"onnxlight has no stand-in for google/protobuf/${name} (see its migration page)\"\n")
endforeach()

add_stand_in_target(protobuf_compat protobuf_stand_ins onnxlight::runtime)

onnxlight_require(onnxlight::compat "it needs onnxlight::onnx" TARGET onnxlight::onnx)

foreach(name onnx onnx-ml onnx-data onnx-operators onnx-operators-ml)
  foreach(folder . onnx)
    write_stand_in(onnx ${folder}/${name}.pb.h "#include \"onnxlight/compat/onnx_pb.h\"\n")
  endforeach()
endforeach()

# Where ONNX's own onnx_pb.h is found first, it defines these macros instead.
foreach(name onnx_pb onnx-operators_pb)
  write_stand_in(onnx onnx/${name}.h [[
#include "onnxlight/compat/onnx_pb.h"
#ifndef ONNX_API
#define ONNX_API ONNX_LIGHT_DEPENDENT_API
#endif
#ifndef ONNX_EXPORT
#define ONNX_EXPORT ONNX_API
#define ONNX_IMPORT ONNX_API
#endif
]])
endforeach()

add_stand_in_target(onnx_compat onnx_stand_ins onnxlight::onnx)
target_compile_definitions(onnxlight_onnx_compat INTERFACE ONNX_LIGHT_COMPAT)

add_stand_in_target(compat stand_ins onnxlight::onnx)
target_compile_definitions(onnxlight_compat INTERFACE ONNX_LIGHT_COMPAT)
