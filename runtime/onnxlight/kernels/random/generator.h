#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <random>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random {

// The random numbers of one node. They go on from run to run, and for a whole seed they are those
// of numpy's RandomState, on any machine.
class Generator {
 public:
  // Holds the generator for one thread while it lives.
  class Draws {
   public:
    explicit Draws(Generator& generator) : lock_(generator.mutex_), engine_(generator.engine_) {}

    // In [0, 1), with 53 random bits.
    double Uniform() {
      const uint64_t high = engine_() >> 5;
      return static_cast<double>(high << 26 | engine_() >> 6) * 0x1p-53;
    }
    // With mean 0 and variance 1.
    double Normal();

   private:
    std::lock_guard<std::mutex> lock_;
    std::mt19937& engine_;
    std::optional<double> spare_;
  };

  // Without a seed, the system's entropy gives one.
  explicit Generator(std::optional<int64_t> seed);
  // From the attribute "seed" in its usual form, a float.
  explicit Generator(Attributes& attrs);

 private:
  std::mutex mutex_;
  std::mt19937 engine_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random
