// The arguments of the onnxlight command.
#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "onnxlight/wire/error.h"
#include "tools/command/model_file.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

CLI::Option* AddSize(CLI::App* verb, const char* name, int64_t& value, const char* help) {
  return verb->add_option(name, value, help)
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("BYTES");
}

CLI::Option* AddAlignment(CLI::App* verb, const char* name, int64_t& value, const char* help) {
  return AddSize(verb, name, value, help)->check([](const std::string& text) {
    const uint64_t number = std::stoull(text);
    return (number & (number - 1)) == 0 && number <= 1U << 30
               ? ""
               : "must be a power of two up to 1 GiB";
  });
}

CLI::Validator AtLeast(int least) { return CLI::Range(least, INT32_MAX).description(""); }

void AddConvertOptions(CLI::App* verb, ConvertSettings& settings) {
  SerializeOptions& save = settings.save;
  verb->add_option("OUT", settings.output, "Where to write; .textproto gives text")->required();
  CLI::Option* one_file =
      verb->add_flag("--inline", settings.make_inline, "Put all data in the model file");
  verb->add_option("--external-data", settings.external_data,
                   "Move payloads to this file beside OUT")
      ->type_name("NAME")
      ->excludes(one_file);
  AddSize(verb, "--threshold", save.raw_data_threshold, "Smaller payloads are not moved or aligned")
      ->capture_default_str();
  AddAlignment(verb, "--align,--alignment", save.alignment, "Align payloads in data files")
      ->excludes(one_file);
  AddAlignment(verb, "--align-inline", save.inline_alignment, "Align payloads in the model file");
  AddSize(verb, "--max-file-size", save.max_external_file_size,
          "Go on in NAME.1, NAME.2, ... past this size, such as 2GB")
      ->excludes(one_file);
  verb->add_flag("--fsync", save.fsync, "Wait until the files are on the disk");
}

void AddDrawOptions(CLI::App* verb, DrawSettings& settings) {
  verb->add_option("-o,--output", settings.output, "A .svg, .png, .pdf or .dot file")
      ->required()
      ->check([](const std::string& path) {
        const std::string kind = ExtensionOf(path);
        const bool known = kind == ".svg" || kind == ".png" || kind == ".pdf" || kind == ".dot";
        return known ? "" : "must end in .svg, .png, .pdf or .dot";
      });
  verb->add_option("--match", settings.match, "Only nodes whose name or outputs contain this text");
  CLI::Option* around =
      verb->add_option("--around", settings.around, "Only nodes near this node or value");
  verb->add_option("--radius", settings.radius, "How many steps count as near")
      ->capture_default_str()
      ->check(AtLeast(0))
      ->needs(around);
  verb->add_option("--first", settings.first, "Only nodes from this index on")->check(AtLeast(0));
  verb->add_option("--count", settings.count, "Only so many nodes")->check(AtLeast(1));
  verb->add_option("--max-nodes", settings.max_nodes, "Refuse to lay out more nodes than this")
      ->capture_default_str()
      ->check(AtLeast(1));
}

int Run(int argc, char** argv) {
  CLI::App app("Inspects and converts ONNX models.", "onnxlight");
  app.set_version_flag("--version", "onnxlight " ONNXLIGHT_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 fine, 1 bad input or a difference, 2 wrong usage.");
  Input input;
  const auto add_verb = [&](const char* name, const char* help, const char* argument = "MODEL") {
    CLI::App* verb = app.add_subcommand(name, help);
    verb->add_option(argument, input.path, "A .onnx or .textproto file")->required();
    verb->add_option("--threads", input.threads,
                     "Threads for reading and writing; -1 for one a CPU")
        ->capture_default_str();
    verb->add_option("--max-depth", input.max_depth,
                     "How deep messages may nest (max_recursion_depth)")
        ->capture_default_str()
        ->check(CLI::Range(1, 1000).description(""));
    AddSize(verb, "--max-memory", input.max_memory,
            "Refuse a model that needs more (max_memory_bytes)");
    return verb;
  };
  bool flag = false;
  std::string other;
  ConvertSettings converting;
  DrawSettings drawing;
  CLI::App* info = add_verb("info", "Show opsets, inputs, outputs, operators and weights");
  info->add_flag("--json", flag, "Write JSON");
  CLI::App* dump = add_verb("dump", "Print the model in protobuf's text format");
  dump->add_flag("--full", flag, "Do not shorten long payloads");
  CLI::App* check = add_verb("check", "Load everything, and report structural faults");
  CLI::App* convert = add_verb("convert", "Rewrite a model; its layout is kept unless told", "IN");
  AddConvertOptions(convert, converting);
  CLI::App* diff =
      add_verb("diff", "Show which fields and tensors differ, whatever the storage", "A");
  diff->add_option("B", other, "The model to compare it with")->required();
  diff->add_flag("--all", flag, "List every difference, not just the first 100");
  CLI::App* draw = add_verb("draw", "Draw the graph, or a part of it");
  AddDrawOptions(draw, drawing);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kWrongUsage;
  }
  if (*info) return Info(input, flag);
  if (*dump) return Dump(input, flag);
  if (*check) return Check(input);
  if (*convert) return Convert(input, converting);
  if (*diff) return Diff(input, other, flag);
  if (*draw) return Draw(input, drawing);
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::command

int main(int argc, char** argv) {
  // A file size limit then fails the write, which is rolled back, and does not kill the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    const int status = ONNX_LIGHT_NAMESPACE::command::Run(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "onnxlight: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "onnxlight: " << error.what() << '\n';
  }
  return ONNX_LIGHT_NAMESPACE::command::kBadInput;
}
