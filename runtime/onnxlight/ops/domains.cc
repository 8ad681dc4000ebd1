#include "onnxlight/ops/domains.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::ops {

const Domain* FindDomain(std::string_view name) {
  const std::span<const Domain> domains = Domains();
  const auto found = std::ranges::find(domains, NormalDomain(name), &Domain::name);
  return found != domains.end() ? &*found : nullptr;
}

int NewestOpset(std::string_view domain) {
  const Domain* known = FindDomain(domain);
  return known != nullptr ? known->newest_opset : 0;
}

int64_t ImportedOpset(const OpsetImports& imports, std::string_view domain) {
  int64_t version = 0;
  for (const OperatorSetIdProto& import : imports) {
    if (NormalDomain(import.domain()) != NormalDomain(domain)) continue;
    version = std::max(version, import.version());
  }
  return version;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
