// The table. Each slot starts as an entry that says that it is lacking, and most are then served.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "onnxlight/c_api/logger.h"
#include "onnxlight/c_api/serving.h"
#include "onnxlight/workbench/hosted/settings.h"

#define LACKING_TABLE(name, Table) api.name = LackingTable<Table, #Table>

namespace ONNX_LIGHT_NAMESPACE::c_api {
namespace {

OrtStatus* StatusOfLacking(const char* name) noexcept {
  try {
    Refuse(ErrorClass::kNotImplemented, {name, " is not implemented in onnxlight"});
  } catch (...) {
    return StatusOfException();
  }
}

void LogLacking(const char* name) noexcept {
  OrtStatus* status = StatusOfLacking(name);
  LogForProcess(ORT_LOGGING_LEVEL_ERROR, status->message);
  DeleteStatus(status);
}

template <size_t kSize>
struct SlotName {
  constexpr SlotName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  char text[kSize] = {};
};

template <SlotName kName, class Result, class... InC>
Result ORT_API_CALL Lacking(InC... /*arguments*/) {
  if constexpr (std::is_same_v<Result, OrtStatus*>) {
    return StatusOfLacking(kName.text);
  } else {
    LogLacking(kName.text);
    return Result();
  }
}

// Wrappers release what they never got, and null needs no work.
template <SlotName kName, class Object>
void ORT_API_CALL LackingRelease(Object* object) {
  if (object != nullptr) LogLacking(kName.text);
}

template <SlotName kName, class Result, class... InC>
constexpr auto LackingEntry(Result(ORT_API_CALL* /*slot*/)(InC...)) {
  if constexpr (std::is_void_v<Result> && std::string_view(kName.text).starts_with("Release")) {
    return &LackingRelease<kName, std::remove_pointer_t<InC>...>;
  } else {
    return &Lacking<kName, Result, InC...>;
  }
}

constexpr OrtApi kLackingApi = {
#define SLOT(Result, name, parameters) LackingEntry<#name>(decltype(OrtApi::name)()),
#include "onnxlight/c_api/generated/slots.inc"
#include "onnxlight/c_api/newer_slots.inc"
#undef SLOT
};

// The tables for editing and compiling models, and for providers. Some bindings copy them at their
// start, so they exist, and have room for the entries of later releases.
using OtherEntry = OrtStatus*(ORT_API_CALL*)();
using OtherTable = std::array<OtherEntry, 160>;

template <SlotName kName>
OrtStatus* ORT_API_CALL LackingWithoutStatus() {
  LogLacking(kName.text);
  return nullptr;
}

template <SlotName kName, bool kReturnsStatus>
constexpr OtherEntry LackingOtherEntry() {
  if constexpr (kReturnsStatus) return &Lacking<kName, OrtStatus*>;
  if constexpr (!kReturnsStatus) return &LackingWithoutStatus<kName>;
}

constexpr std::pair<std::string_view, OtherEntry> kOtherEntries[] = {
#define OTHER_SLOT(Table, name, returns_status) \
  {#Table, LackingOtherEntry<#name, returns_status>()},
#include "onnxlight/c_api/generated/other_tables.inc"
#undef OTHER_SLOT
};

template <class Table, SlotName kTableName>
const Table* ORT_API_CALL LackingTable() {
  static constexpr OtherTable kTable = [] {
    OtherTable table = {};
    table.fill(&Lacking<kTableName, OrtStatus*>);
    size_t count = 0;
    for (const auto& [owner, entry] : kOtherEntries) {
      if (owner == kTableName.text) table[count++] = entry;
    }
    return table;
  }();
  return reinterpret_cast<const Table*>(kTable.data());
}

const char* GetBuildInfoString() {
  return "onnxlight " ONNXLIGHT_VERSION ", which serves onnxruntime's C API on its own engine";
}

OrtApi MakeApi() {
  OrtApi api = kLackingApi;
  LACKING_TABLE(GetModelEditorApi, OrtModelEditorApi);
  LACKING_TABLE(GetCompileApi, OrtCompileApi);
  LACKING_TABLE(GetEpApi, OrtEpApi);
  LACKING_TABLE(GetInteropApi, OrtInteropApi);
  SERVE(GetBuildInfoString);
  for (const auto serve :
       {ServeAllocators,     ServeAttributes,   ServeBuiltInOperators, ServeCollections,
        ServeEnvironments,   ServeIoBindings,   ServeKernelContexts,   ServeKernelInfos,
        ServeKeyValuePairs,  ServeLoggers,      ServeMemoryInfos,      ServeMetadata,
        ServeProviders,      ServeRegistration, ServeRunOptions,       ServeRuns,
        ServeSessionOptions, ServeSessions,     ServeShapeInference,   ServeStatuses,
        ServeStrings,        ServeTensors,      ServeTypeInfos}) {
    serve(api);
  }
  return api;
}

const OrtApi* ORT_API_CALL GetApi(uint32_t version) {
  if (version >= 1 && version <= kApiVersion) return &ApiOfVersion(version);
  try {
    RefuseArgument(
        {"version ", version, " of the API is not served; onnxlight has 1 to ", kApiVersion});
  } catch (...) {
    LogException("GetApi");
    return nullptr;
  }
}

const char* ORT_API_CALL GetVersionString() { return workbench::kOnnxruntimeVersion; }

}  // namespace

const OrtApiBase& ApiBase() {
  static constexpr OrtApiBase kBase = {GetApi, GetVersionString};
  return kBase;
}

const OrtApi& Api() {
  static const OrtApi api = MakeApi();
  return api;
}

const OrtApi& ApiOfVersion(uint32_t version) {
  if (version > kLastVersionOfCStrings) return Api();
  static const OrtApi older = [] {
    OrtApi api = Api();
    ServeAttributesAsCStrings(api);
    return api;
  }();
  return older;
}

void RefuseNull(const char* entry) { RefuseArgument({entry, ": an argument is null"}); }

void LogException(const char* entry) noexcept {
  OrtStatus* status = StatusOfException();
  LogForProcess(ORT_LOGGING_LEVEL_ERROR, status->message, entry);
  DeleteStatus(status);
}

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
