onnxlight_bundle_fetch(https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz
  26291377e892ba0e5b4972cdfd4a2ab3bf53af8dac1f4ea8fe0d1376b625c8cb LICENSE)
onnxlight_bundle_headers("${source}/include")
