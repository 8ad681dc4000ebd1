// The domains of operators, and the versions of them that a model imports.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

inline constexpr std::string_view kMlDomain = "ai.onnx.ml";
inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";
inline constexpr std::string_view kNchwcDomain = "com.microsoft.nchwc";

// "" and "ai.onnx" are two names of one domain. Every function of this library takes both.
inline std::string_view NormalDomain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

// A domain that the table knows.
struct Domain {
  std::string_view name;
  int newest_opset;
  int newest_in_onnxruntime;  // 0 if it lacks the domain.
  bool is_standard;           // ONNX defines it.
};

ONNX_LIGHT_OPS_API std::span<const Domain> Domains();
// Null for a domain that the table does not know.
ONNX_LIGHT_OPS_API const Domain* FindDomain(std::string_view name);
// 0 for a domain that the table does not know.
ONNX_LIGHT_OPS_API int NewestOpset(std::string_view domain = {});

using OpsetImports = utils::RepeatedPtrField<OperatorSetIdProto>;

// 0 if the domain is not imported, and the highest version if it is imported twice.
ONNX_LIGHT_OPS_API int64_t ImportedOpset(const OpsetImports& imports, std::string_view domain);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
