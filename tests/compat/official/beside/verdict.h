// What the two sides share. It names neither one's classes.
#pragma once

#include <string>

struct Verdict {
  std::string error;
  std::string inferred;  // The model with its shapes, if it is valid.
};

Verdict CheckAndInfer(const std::string& model_bytes);
