// protoc-gen-onnxlight: the plugin behind protoc --onnxlight_out.
#include <google/protobuf/compiler/plugin.h>
#include <google/protobuf/compiler/plugin.pb.h>

#include <iostream>
#include <memory>
#include <string_view>

#include "generator/emit.h"
#include "generator/names.h"

#if ONNXLIGHT_HAS_EDITIONS
#include <google/protobuf/cpp_features.pb.h>
#endif

namespace onnxlight::generator {
namespace {

using google::protobuf::compiler::GeneratorContext;

void Write(const FileDescriptor& file, const Schema& schema, const std::string& path,
           decltype(EmitHeader) emit, GeneratorContext& context) {
  const std::unique_ptr<google::protobuf::io::ZeroCopyOutputStream> stream(context.Open(path));
  Printer printer(stream.get(), '$');
  emit(file, schema, printer);
}

absl::Status Run(const std::vector<const FileDescriptor*>& requested, const std::string& parameter,
                 GeneratorContext& context) {
  absl::StatusOr<Options> options = Options::Parse(parameter);
  if (!options.ok()) return options.status();
  if (options->cpp_out) {
    google::protobuf::compiler::Version version;
    context.GetCompilerVersion(&version);
    NameAsProtoc(version.minor());  // 21 of 3.21.12, and 35 of 7.35.1.
  }
  const Schema schema(*options);
  std::vector<const FileDescriptor*> files = requested;
  std::set<const FileDescriptor*> known(files.begin(), files.end());
  for (size_t i = 0; i < files.size(); ++i) {
    const FileDescriptor& file = *files[i];
    absl::Status status = schema.CheckOptions(file);
    for (const Descriptor* message : MessagesOf(file)) status.Update(CheckMemberNames(*message));
    if (!status.ok()) return status;
    Write(file, schema, schema.OutputPath(file, ".h"), EmitHeader, context);
    if (i < requested.size()) {
      const std::string source = options->cpp_out ? ProtocPath(file, ".cc") : OwnPath(file, ".cc");
      Write(file, schema, source, EmitSource, context);
    }
    if (options->cpp_out && IsWellKnown(file)) {
      Write(file, schema, ProtocPath(file, ".h"), EmitForwardingHeader, context);
    }
    for (const FileDescriptor* import : NeededImports(file)) {
      const bool comes_along = IsWellKnown(*import) && !schema.IsReadyMade(*import);
      if (comes_along && known.insert(import).second) files.push_back(import);
    }
  }
  return absl::OkStatus();
}

class Generator final : public google::protobuf::compiler::CodeGenerator {
 public:
  bool Generate(const FileDescriptor* file, const std::string& parameter, GeneratorContext* context,
                std::string* error) const override {
    return GenerateAll({file}, parameter, context, error);
  }

  bool GenerateAll(const std::vector<const FileDescriptor*>& files, const std::string& parameter,
                   GeneratorContext* context, std::string* error) const override {
    const absl::Status status = Run(files, parameter, *context);
    *error = std::string(status.message());
    return status.ok();
  }

#if ONNXLIGHT_HAS_EDITIONS
  uint64_t GetSupportedFeatures() const override {
    return FEATURE_PROTO3_OPTIONAL | FEATURE_SUPPORTS_EDITIONS;
  }
  google::protobuf::Edition GetMinimumEdition() const override {
    return google::protobuf::EDITION_PROTO2;
  }
  google::protobuf::Edition GetMaximumEdition() const override {
    return GOOGLE_PROTOBUF_VERSION >= 6032000 ? google::protobuf::EDITION_2024
                                              : google::protobuf::EDITION_2023;
  }
  // Has C++'s own features resolved, which decide whether an enum field is closed.
  std::vector<const FieldDescriptor*> GetFeatureExtensions() const override {
    return {google::protobuf::GetExtensionReflection(pb::cpp)};
  }
#else
  uint64_t GetSupportedFeatures() const override { return FEATURE_PROTO3_OPTIONAL; }
#endif
};

}  // namespace
}  // namespace onnxlight::generator

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "--version") {
    std::cout << "protoc-gen-onnxlight " ONNXLIGHT_VERSION "\n";
    return 0;
  }
  if (argc == 2 && std::string_view(argv[1]) == "--help") {
    std::cout << "protoc runs this plugin:\n"
                 "  protoc --onnxlight_out=DIR [--onnxlight_opt=OPTION,...] FILE.proto...\n"
                 "Options:\n"
                 "  cpp_out                 stands in for --cpp_out, and takes its options\n"
                 "  dllexport_decl=MACRO    exports the classes from a shared library\n"
                 "  namespace=NAME          the C++ namespace of schemas other than ONNX\n"
                 "  blob=pkg.Message.field  makes a bytes field a ByteSpan\n";
    return 0;
  }
  const onnxlight::generator::Generator generator;
  return google::protobuf::compiler::PluginMain(argc, argv, &generator);
}
