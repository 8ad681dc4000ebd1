// Domains of custom operators, and the libraries that bring them.
#include "onnxlight/c_api/custom/custom_operator.h"
#include "onnxlight/c_api/options.h"
#include "onnxlight/c_api/serving.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

using RegistrationFunction = OrtStatus*(ORT_API_CALL*)(OrtSessionOptions*, const OrtApiBase*);

OrtCustomOpDomain* CreateCustomOpDomain(std::string_view name) {
  return new OrtCustomOpDomain{std::string(name), {}};
}
void CustomOpDomain_Add(OrtCustomOpDomain& domain, const OrtCustomOp& op) {
  domain.operators.push_back(&op);
}
void AddCustomOpDomain(OrtSessionOptions& options, OrtCustomOpDomain& domain) {
  options.domains.push_back(&domain);
}

// With a null library, the function may be anywhere in the process.
void CallRegistration(OrtSessionOptions& options, void* library, const std::string& name) {
  void* address = wire::os::FindSymbol(library, name.c_str());
  if (address == nullptr) Refuse(ErrorClass::kFail, {"there is no function ", utils::Quoted(name)});
  const size_t earlier_domains = options.domains.size();
  OrtStatus* status = reinterpret_cast<RegistrationFunction>(address)(&options, &ApiBase());
  // Its library may now be closed, and what it has added would point into it.
  if (status != nullptr) options.domains.resize(earlier_domains);
  ThrowIfFailed(status);
}

// The caller closes the library, also after a failure.
void RegisterCustomOpsLibrary(OrtSessionOptions& options, std::string_view path, void*& library) {
  library = nullptr;
  library = wire::os::OpenLibrary(std::string(path));
  CallRegistration(options, library, "RegisterCustomOps");
}

void RegisterCustomOpsLibrary_V2(OrtSessionOptions& options, const utils::PathRef& path) {
  options.libraries.emplace_back(wire::os::OpenLibrary(path.str()), wire::os::CloseLibrary);
  CallRegistration(options, options.libraries.back().get(), "RegisterCustomOps");
}

void RegisterCustomOpsUsingFunction(OrtSessionOptions& options, std::string_view name) {
  CallRegistration(options, nullptr, std::string(name));
}

}  // namespace

void ServeRegistration(OrtApi& api) {
  SERVE(CreateCustomOpDomain);
  SERVE_RELEASE(ReleaseCustomOpDomain, OrtCustomOpDomain);
  SERVE(CustomOpDomain_Add);
  SERVE(AddCustomOpDomain);
  SERVE(RegisterCustomOpsLibrary);
  SERVE(RegisterCustomOpsLibrary_V2);
  SERVE(RegisterCustomOpsUsingFunction);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
