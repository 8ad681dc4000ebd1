#include <iostream>

#include "onnxlight/text/text_format.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {

ExitStatus Dump(const Input& input, bool full) {
  const text::PrintOptions shortened{.longest_bytes = 64, .longest_repeated = 16};
  text::Print(ReadModel(input, Payloads::kInline), full ? text::PrintOptions() : shortened,
              [](std::string_view piece) {
                if (!(std::cout << piece))
                  throw std::runtime_error("cannot write to standard output");
              });
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
