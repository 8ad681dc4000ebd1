onnxlight_require("the benchmarks" "ONNXLIGHT_BUILD_BENCHMARKS is off" ONNXLIGHT_BUILD_BENCHMARKS)
onnxlight_require("the benchmarks" "they need onnxlight::onnx" TARGET onnxlight::onnx)
onnxlight_find_protobuf()
onnxlight_require("the benchmarks" "their peer, libprotobuf, was not found"
  TARGET protobuf::libprotobuf AND TARGET protobuf::protoc)

include(../cmake/Libprotobuf.cmake)
onnxlight_add_libprotobuf_classes(peer_classes "${PROJECT_SOURCE_DIR}/schemas" onnx.proto)

add_custom_target(onnxlight_benchmarks)
foreach(side onnxlight libprotobuf bare)
  onnxlight_add_program(sample_${side} sample_${side}.cc)
  target_include_directories(sample_${side} PRIVATE "${PROJECT_SOURCE_DIR}")
  set_target_properties(sample_${side} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(onnxlight_benchmarks sample_${side})
endforeach()
target_link_libraries(sample_onnxlight PRIVATE onnxlight::onnx)
target_link_libraries(sample_libprotobuf PRIVATE peer_classes)
target_link_libraries(sample_bare PRIVATE Threads::Threads)
