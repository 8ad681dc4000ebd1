// What the command writes to standard error.
#pragma once

#include <exception>
#include <iosfwd>
#include <string>
#include <vector>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Where the library names one of its options, it adds the flag that sets it.
std::string WithFlagHint(const std::string& message);
// Standard output, unless the file goes there.
std::ostream& TextStreamBeside(const std::string& written_file);
void PrintError(const std::exception& error);
void PrintWarnings(const std::string& path, const std::vector<std::string>& warnings);

}  // namespace ONNX_LIGHT_NAMESPACE::command
