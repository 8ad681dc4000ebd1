# The build step of onnxlight_generate: runs protoc, and lists all imports in FIRST_OUTPUT.d.
cmake_minimum_required(VERSION 3.22)

list(TRANSFORM IMPORT_DIRS PREPEND "-I")
file(MAKE_DIRECTORY "${OUT_DIR}")
execute_process(
  COMMAND "${PROTOC}" ${IMPORT_DIRS} "--plugin=protoc-gen-onnxlight=${PLUGIN}"
    "--onnxlight_out=${OUT_DIR}" "--onnxlight_opt=${OPTIONS}" ${PROTOS}
  COMMAND_ERROR_IS_FATAL ANY)

# protoc lists the imports of only one file at a time, and does not escape their spaces.
set(scratch "${FIRST_OUTPUT}.scratch")
string(REPLACE " " "\\ " rule "${FIRST_OUTPUT}:")
foreach(proto IN LISTS PROTOS)
  execute_process(
    COMMAND "${PROTOC}" ${IMPORT_DIRS} "--dependency_out=${scratch}.d" "-o${scratch}" "${proto}"
    ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(READ "${scratch}.d" imports)
  string(REGEX REPLACE "^[^\n]*: +" "" imports "${imports}")
  string(REGEX REPLACE " *\\\\\n *" ";" imports "${imports}")
  foreach(import IN LISTS imports)
    string(STRIP "${import}" import)
    string(REPLACE " " "\\ " import "${import}")
    string(APPEND rule " ${import}")
  endforeach()
endforeach()
file(REMOVE "${scratch}" "${scratch}.d")
file(WRITE "${FIRST_OUTPUT}.d" "${rule}\n")
