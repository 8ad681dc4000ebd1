#include "tools/command/program.h"

int main(int argc, char** argv) { return ONNX_LIGHT_NAMESPACE::command::RunProgram(argc, argv); }
