onnxlight_require("the benchmarks" "ONNXLIGHT_BUILD_BENCHMARKS is off" ONNXLIGHT_BUILD_BENCHMARKS)
onnxlight_require("the benchmarks" "they need onnxlight::onnx" TARGET onnxlight::onnx)
onnxlight_find_protobuf()
onnxlight_require("the benchmarks" "their peer, libprotobuf, was not found"
  TARGET protobuf::libprotobuf AND TARGET protobuf::protoc)

include(../cmake/Libprotobuf.cmake)
onnxlight_add_libprotobuf_classes(peer_classes "${PROJECT_SOURCE_DIR}/schemas" onnx.proto)

add_custom_target(onnxlight_benchmarks)

# Makes the program sample_NAME from sample_NAME.cc, if all its libraries are built.
function(add_sample name)
  foreach(library IN LISTS ARGN)
    onnxlight_require(sample_${name} "it needs ${library}" TARGET ${library})
  endforeach()
  onnxlight_add_program(sample_${name} sample_${name}.cc)
  target_include_directories(sample_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(sample_${name} PRIVATE ${ARGN})
  set_target_properties(sample_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(onnxlight_benchmarks sample_${name})
endfunction()

add_sample(onnxlight onnxlight::onnx)
add_sample(libprotobuf peer_classes)
add_sample(bare Threads::Threads)
add_subdirectory(ir)
add_subdirectory(weights)
add_subdirectory(soak)
add_subdirectory(inference)
add_subdirectory(c_api)
