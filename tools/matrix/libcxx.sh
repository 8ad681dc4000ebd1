# shellcheck shell=bash disable=SC2154
# The whole product by a new clang with libc++, from conda-forge.
need_packages googletest
need_host_plugin
need_dependency_sources
need_conda_packages clang-22 clangxx=22 libcxx-devel=22
configure "$host_plugin" "${self_contained[@]}" -DCMAKE_CXX_COMPILER="$prefix/bin/clang++" \
  -DCMAKE_C_COMPILER="$prefix/bin/clang" -DCMAKE_CXX_FLAGS=-stdlib=libc++ \
  -DCMAKE_BUILD_RPATH="$prefix/lib" -DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON \
  -DONNXLIGHT_GTEST_SOURCE_DIR=/usr/src/googletest
run_everything
