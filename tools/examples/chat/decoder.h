// Runs a language model a token at a time, with a cache of the keys and values of earlier tokens.
#pragma once

#include <onnxlight/core/binding.h>

#include <cstdint>
#include <span>
#include <string>

class Decoder {
 public:
  // `head_size` serves where the model does not declare the last size of its cache.
  Decoder(const std::string& model, int64_t head_size);

  // Appends tokens to the text so far, and returns the likeliest next one.
  int64_t Append(std::span<const int64_t> tokens);

 private:
  void Run(std::span<const int64_t> tokens);

  onnx::core::runtime::RuntimeSession session_;
  onnx::core::runtime::Binding binding_{session_};
  onnx::core::runtime::RuntimeContext context_;
  int64_t length_ = 0;  // Of the text so far, in tokens.
};
