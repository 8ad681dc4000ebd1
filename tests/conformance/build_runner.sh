#!/usr/bin/env bash
# Builds protobuf's conformance runner, and libprotobuf's testee, from the source package of the
# libprotobuf that is installed. Usage: build_runner.sh FOLDER
set -euo pipefail

version=$(dpkg-query -W -f='${source:Version}' libprotobuf-dev)
[[ -f $1/version && $(<"$1/version") == "$version" ]] && exit
echo "Building the conformance runner of protobuf $version in $1"
rm -rf "${1:?}"/{apt,source,objects,version}
mkdir -p "$1"/{apt/lists/partial,objects}
cd "$1"

# With sources and lists of its own, so that the system's configuration stays as it is.
apt-cache madison libprotobuf-dev |
  awk '$NF == "Packages" { sub("/", " ", $6); print "deb-src", $5, $6 }' >apt/sources.list
if [[ ! -s apt/sources.list ]]; then
  echo "apt does not know where libprotobuf-dev comes from. Run apt-get update." >&2
  exit 1
fi
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=-
  -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
(cd apt && "${apt[@]}" source "protobuf=$version" >/dev/null)
mv apt/protobuf-*/ source
rm -rf apt

cd objects
theirs=../source/conformance
protoc --cpp_out=. "-I$theirs" -I../source/src conformance.proto \
  google/protobuf/test_messages_proto{2,3}.proto
printf '%s\n' conformance.pb.cc google/protobuf/*.pb.cc \
  "$theirs"/{*_suite.cc,conformance_{cpp,test,test_main,test_runner}.cc,third_party/jsoncpp/jsoncpp.cpp} |
  xargs -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" g++ -O0 -w -c -I. "-I$theirs" \
    -idirafter ../source/src # For internal headers, which are not installed.
g++ -o ../libprotobuf_testee conformance_cpp.o ./*.pb.o -lprotobuf
g++ -o ../runner ./*_suite.o conformance_test*.o jsoncpp.o ./*.pb.o -lprotobuf
echo "$version" >../version
