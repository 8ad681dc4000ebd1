// The names that a schema may use and C++ code may not.
#pragma once

#include <string>

namespace onnxlight::generator {

// Each release of protoc avoids more names than the last, and programs spell what theirs gave them.
// From this call on, the functions below avoid those of `release`, such as 21 or 35.
void NameAsProtoc(int release);
bool NamesAsProtoc();

// Add an underscore to a keyword; the last two also to the name of a method that classes have.
std::string SafeName(const std::string& name);
std::string SafeTypeName(const std::string& name);
std::string SafeAccessorName(const std::string& name);

// Whether a system header, or one of ours, defines it as a macro.
bool IsMacroName(const std::string& name);

}  // namespace onnxlight::generator
