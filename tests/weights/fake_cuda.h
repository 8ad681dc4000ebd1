// A double of the CUDA runtime, with two GPUs. A copy happens at the last moment that CUDA allows,
// so that a buffer which is refilled too early gives wrong bytes. Misuse fails the running test.
// Contexts come and become current as the toolkit's headers say they do.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace fake_cuda {

struct Watch {
  // Sees each call that can fail, and returns true to make it fail.
  std::function<bool(const std::string& call)> fails;
  int allocations = 0;
  int copies = 0;
  size_t most_copies_in_flight = 0;
  size_t pinned_bytes = 0;
};

extern Watch watch;

// Device memory, pinned memory, events and copies in flight.
size_t CountResources();

// Destroys the contexts of both GPUs, as if the process were new.
void ResetContexts();

}  // namespace fake_cuda
