# Classes from protoc's own C++ generator: the peer of the benchmarks and the oracle of the tests.

include_guard(GLOBAL)

# onnxlight_add_libprotobuf_classes(name folder files...). Needs onnxlight_find_protobuf().
function(onnxlight_add_libprotobuf_classes name folder)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE protos)
  list(TRANSFORM ARGN REPLACE "(.*)\\.proto$" "${out}/\\1.pb.cc" OUTPUT_VARIABLE sources)
  list(TRANSFORM sources REPLACE "cc$" "h" OUTPUT_VARIABLE headers)
  file(MAKE_DIRECTORY "${out}")
  add_custom_command(OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc "-I${folder}" "--cpp_out=${out}" ${protos}
    DEPENDS ${protos} VERBATIM)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources} ${headers})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_compile_options(${name} PRIVATE -w)
  target_include_directories(${name} SYSTEM PUBLIC "${out}")
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
  target_link_options(${name} PUBLIC LINKER:--allow-shlib-undefined)
endfunction()

# onnxlight_add_upb_tables(name folder stem), for STEM.proto. Needs a protobuf that comes with upb.
function(onnxlight_add_upb_tables name folder stem)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set(files "${out}/${stem}.upb_minitable.c" "${out}/${stem}.upb_minitable.h" "${out}/${stem}.upb.h")
  file(MAKE_DIRECTORY "${out}")
  add_custom_command(OUTPUT ${files}
    COMMAND protobuf::protoc "-I${folder}" "--upb_out=${out}" "--upb_minitable_out=${out}"
      "--plugin=protoc-gen-upb=$<TARGET_FILE:protobuf::protoc-gen-upb>"
      "--plugin=protoc-gen-upb_minitable=$<TARGET_FILE:protobuf::protoc-gen-upb_minitable>"
      "${folder}/${stem}.proto"
    DEPENDS "${folder}/${stem}.proto" VERBATIM)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${files})
  target_include_directories(${name} SYSTEM PUBLIC "${out}")
  target_link_libraries(${name} PUBLIC protobuf::libupb)
endfunction()
