onnxlight_require(onnxlight::compat "ONNXLIGHT_BUILD_COMPAT is off" ONNXLIGHT_BUILD_COMPAT)
onnxlight_require(onnxlight::compat "it needs onnxlight::onnx" TARGET onnxlight::onnx)

set(stand_ins "${PROJECT_BINARY_DIR}/include/onnxlight/stand_ins")

foreach(name
    io/coded_stream io/zero_copy_stream io/zero_copy_stream_impl io/zero_copy_stream_impl_lite
    map message message_lite repeated_field repeated_ptr_field stubs/common text_format
    util/message_differencer)
  file(CONFIGURE OUTPUT "${stand_ins}/google/protobuf/${name}.h"
    CONTENT "#include \"onnxlight/compat/protobuf.h\"\n")
endforeach()

foreach(name onnx onnx-ml onnx-data onnx-operators onnx-operators-ml)
  foreach(folder . onnx)
    file(CONFIGURE OUTPUT "${stand_ins}/${folder}/${name}.pb.h"
      CONTENT "#include \"onnxlight/compat/onnx_pb.h\"\n")
  endforeach()
endforeach()

# Where ONNX's own onnx_pb.h is found first, it defines these macros instead.
foreach(name onnx_pb onnx-operators_pb)
  file(CONFIGURE OUTPUT "${stand_ins}/onnx/${name}.h" @ONLY CONTENT [[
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

add_library(onnxlight_compat INTERFACE)
add_library(onnxlight::compat ALIAS onnxlight_compat)
target_include_directories(onnxlight_compat INTERFACE "$<BUILD_INTERFACE:${stand_ins}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/onnxlight/stand_ins>")
target_compile_definitions(onnxlight_compat INTERFACE ONNX_LIGHT_COMPAT)
target_link_libraries(onnxlight_compat INTERFACE onnxlight::onnx)
set_target_properties(onnxlight_compat PROPERTIES EXPORT_NAME compat)
