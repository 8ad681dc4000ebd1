# Programs that have libprotobuf in one source file, and the official ONNX library in another.
find_package(Protobuf REQUIRED)

add_library(messages STATIC checking.proto)
protobuf_generate(TARGET messages)
target_include_directories(messages PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(messages PUBLIC protobuf::libprotobuf)

add_executable(beside_protobuf protobuf_main.cc verdict.cc)
target_link_libraries(beside_protobuf PRIVATE onnx messages)

if(WITH_GRPC)
  find_package(gRPC CONFIG REQUIRED)
  add_executable(beside_grpc grpc_main.cc verdict.cc checking.proto)
  protobuf_generate(TARGET beside_grpc LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
    PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  target_link_libraries(beside_grpc PRIVATE onnx messages gRPC::grpc++)
endif()
