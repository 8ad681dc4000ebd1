target_link_libraries(onnxlight_kernels PRIVATE absl::flat_hash_map absl::flat_hash_set)
