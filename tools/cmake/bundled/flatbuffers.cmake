# The version whose flatc wrote schemas/ort/layout_generated.h.
onnxlight_bundle_fetch(https://github.com/google/flatbuffers/archive/refs/tags/v2.0.8.tar.gz
  f97965a727d26386afaefff950badef2db3ab6af9afe23ed6d94bfb65f95f37e LICENSE.txt)
onnxlight_bundle_headers("${source}/include")
