// Loads a codec of the system at its first call, so that a program which decodes no image neither
// links nor loads one. ONNXLIGHT_IMPORT(png_read_row) hides that function behind an object that
// is called alike. Where the codecs are linked, it does nothing.
#pragma once

#ifdef ONNXLIGHT_CODEC_FILE
#include <atomic>
#include <string>

#include "onnxlight/kernels/toolkit/toolkit.h"
#include "onnxlight/system/posix_library.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image {

template <class Function>
class Imported {
 public:
  constexpr Imported(const char* library, const char* name) : library_(library), name_(name) {}

  operator Function*() const {  // NOLINT(*-explicit-*): a call converts it.
    if (address_ == nullptr) {
      std::string error;
      void* found = wire::os::FindInLibrary(library_, name_, error);
      if (found == nullptr) {
        Fail(wire::kUnsupported, {"the image's codec cannot be loaded: ", utils::Printable(error)});
      }
      address_ = found;
    }
    return reinterpret_cast<Function*>(address_.load());
  }

 private:
  const char* library_;
  const char* name_;
  mutable std::atomic<void*> address_{nullptr};
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::image

#define ONNXLIGHT_IMPORT(name) \
  constinit const Imported<decltype(::name)> name(ONNXLIGHT_CODEC_FILE, #name)
#else
#define ONNXLIGHT_IMPORT(name) using ::name
#endif
