// What a command needs of the system. A library calls none of this.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// Returns the arguments that follow the program's name, in UTF-8. From here on the standard streams
// carry bytes as they are, and a limit on the size of files fails a write and kills nothing.
ONNX_LIGHT_PROTO_API std::vector<std::string> StartProgram(int argc, char** argv);

// Whether standard error is a terminal that follows escape sequences.
ONNX_LIGHT_PROTO_API bool ErrorsGoToTerminal();

// Matches as a POSIX shell does, with *, ?, [a-z], [!a-z] and backslashes; '/' is not special.
// Windows lacks the named classes, such as [[:digit:]].
ONNX_LIGHT_PROTO_API bool MatchesPattern(const std::string& pattern, const std::string& text);

// The signals by which a user or the system asks a program to stop.
ONNX_LIGHT_PROTO_API std::vector<int> StopSignals();

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
