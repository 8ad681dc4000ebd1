# Uses the install of a self-contained build, on a machine that has none of its dependencies.
cmake_minimum_required(VERSION 3.22)
project(self_contained CXX)
foreach(package absl hwy)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()
find_package(onnxlight REQUIRED)
add_executable(list_operators ../../kernels/list_operators.cc)
target_link_libraries(list_operators PRIVATE onnxlight::workbench)
