# shellcheck shell=bash disable=SC2154
# OpenCV's importers of ONNX, Caffe and TensorFlow compile, by its own CMake and the one setting.
# shellcheck source=tools/scripts/projects.sh
source tools/scripts/projects.sh
source=$cache/projects/opencv
unpack_source opencv "$source" trixie
need_switch
# The first two are its switch for a system protobuf. The rest leave out what dnn does not need.
cmake -S "$source" -B "build/$row" -G Ninja --log-level=WARNING "$switch" \
  -DBUILD_PROTOBUF=OFF -DPROTOBUF_UPDATE_FILES=ON \
  -DBUILD_LIST=dnn -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG\ -O0 -DCPU_DISPATCH= -DBUILD_{TESTS,PERF_TESTS,JAVA}=OFF \
  -DWITH_{ADE,FLATBUFFERS,IPP,ITT,JASPER,OPENCL,OPENEXR}=OFF -DOPENCV_PYTHON_SKIP_DETECTION=ON
build_objects '/opencv_dnn.dir/(src/(onnx/|caffe/|tensorflow/|init)|.*\.pb\.cc)'
