// The domains of operators, and the versions of them that a model imports.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// The names of the domains of classical machine learning, of onnxruntime's own operators, and of
// its operators on blocks of channels.
inline constexpr std::string_view kMlDomain = "ai.onnx.ml";
inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";
inline constexpr std::string_view kNchwcDomain = "com.microsoft.nchwc";

// Returns "" for "ai.onnx", and any other name as it is. Those two name one domain, and every
// function of this library takes both.
inline std::string_view NormalDomain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

// A domain that the table of operators knows.
struct Domain {
  std::string_view name;
  int newest_opset;
  int newest_in_onnxruntime;  // 0 if onnxruntime lacks the domain.
  bool is_standard;           // Whether ONNX defines it.
};

// Returns all known domains. They last until the program ends.
ONNX_LIGHT_OPS_API std::span<const Domain> Domains();
// Returns one of them, or null if the name is unknown.
ONNX_LIGHT_OPS_API const Domain* FindDomain(std::string_view name);
// Returns the newest known version of a domain, or 0 if the domain is unknown.
ONNX_LIGHT_OPS_API int NewestOpset(std::string_view domain = {});

// The opset_import field of a model or a function.
using OpsetImports = utils::RepeatedPtrField<OperatorSetIdProto>;

// Returns the imported version of a domain, or 0 if it is not imported. If it is imported twice,
// the higher version counts.
ONNX_LIGHT_OPS_API int64_t ImportedOpset(const OpsetImports& imports, std::string_view domain);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
