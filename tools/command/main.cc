// Reads the arguments of the onnxlight command, and calls the verb that they name.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <utility>

#include "onnxlight/system/program.h"
#include "onnxlight/wire/error.h"
#include "tools/command/errors.h"
#include "tools/command/program.h"
#include "tools/command/verb_options.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

// Whoever came second would find it empty, and blame the content.
bool ReadsStandardInputTwice(const CLI::App& verb) {
  int count = 0;
  for (const char* name : {"MODEL", "IN", "A", "B", "--input", "--expected"}) {
    const CLI::Option* option = verb.get_option_no_throw(name);
    if (option == nullptr) continue;
    for (const std::string& text : option->results()) {
      count += text == "-" || text == "/dev/stdin" || text.ends_with("=-");
    }
  }
  return count > 1;
}

// Words that people try as verbs, and what does the job.
const char* InsteadOf(std::string_view word) {
  constexpr std::pair<std::string_view, const char*> kAdvice[] = {
      {"optimize", "convert IN OUT --optimize"},
      {"simplify", "convert IN OUT --optimize"},
      {"infer-shapes", "convert IN OUT --infer-shapes"},
      {"profile", "bench MODEL --profile"},
      {"verify", "compare A B"},
      {"validate", "check MODEL"}};
  for (const auto& [tried, advice] : kAdvice) {
    if (word == tried) return advice;
  }
  return nullptr;
}

int Main(std::vector<std::string> words) {
  CLI::App app("Inspects, converts and runs ONNX models.", "onnxlight");
  app.allow_windows_style_options(false);  // A path may start with a slash.
  app.set_version_flag("--version", "onnxlight " ONNXLIGHT_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 fine, 1 bad input or a difference, 2 wrong usage.");
  Input input;
  const auto add_verb = [&](const char* name, const char* help, const char* argument = "MODEL") {
    CLI::App* verb = app.add_subcommand(name, help);
    if (argument != nullptr) {
      verb->add_option(argument, input.path, "A .onnx, .ort, .json or .textproto file, or -")
          ->required()
          ->transform(DashIs("/dev/stdin"));
    }
    verb->add_option("--threads", input.threads, "Threads to work with; -1 for one a CPU")
        ->capture_default_str();
    verb->add_option("--max-depth", input.max_depth,
                     "How deep messages may nest (max_recursion_depth)")
        ->capture_default_str()
        ->check(CLI::Range(1, 1000).description(""));
    AddSize(verb, "--max-memory", input.max_memory, "Refuse a model, or a run, that needs more");
    return verb;
  };
  bool flag = false;
  std::string other;
  ConvertSettings converting;
  DrawSettings drawing;
  CLI::App* info = add_verb("info", "Show inputs, outputs, operators, weights and cost");
  InfoSettings describing;
  info->add_flag("--json", describing.as_json, "Write JSON");
  AddSizeOptions(info, describing.sizes);
  CLI::App* dump = add_verb("dump", "Print the model in protobuf's text format");
  dump->add_flag("--full", flag, "Do not shorten long payloads");
  CheckSettings checking;
  CLI::App* check =
      add_verb("check", "Report faults of structure, operators, types and shapes", nullptr);
  AddCheckOptions(check, checking);
  CLI::App* convert = add_verb("convert", "Rewrite a model; its layout is kept unless told", "IN");
  AddConvertOptions(convert, converting);
  AddEditOptions(convert, converting);
  AddVerifyOptions(convert, converting);
  CLI::App* diff =
      add_verb("diff", "Show which fields and tensors differ, whatever the storage", "A");
  diff->add_option("B", other, "The model to compare it with")
      ->required()
      ->transform(DashIs("/dev/stdin"));
  diff->add_flag("--all", flag, "List every difference, not just the first 100");
  CLI::App* draw = add_verb("draw", "Draw the graph, or a part of it");
  AddDrawOptions(draw, drawing);
  ExtractSettings extracting;
  CLI::App* extract = add_verb("extract", "Cut out the part between named values", "IN");
  AddExtractOptions(extract, extracting);
  ExternalizeSettings externalizing;
  CLI::App* externalize = add_verb("externalize", "Move weights to safetensors files, as inputs");
  AddExternalizeOptions(externalize, externalizing);
  BenchSettings running;
  CLI::App* run = add_verb("run", "Run the model");
  AddRunOptions(run, running);
  for (CLI::App* verb : {convert, draw, extract, externalize, run}) {
    verb->add_flag("--in-place", input.in_place,
                   "Overwrite files where they cannot be renamed; a kill then breaks them");
  }
  std::vector<std::string> cases;
  CLI::App* test = add_verb("test", "Run cases in the ONNX test layout", nullptr);
  test->add_option("DIR", cases, "A case, its model file, or a folder of cases")->required();
  AddKernelOptions(test, running);
  CLI::App* bench = add_verb("bench", "Time the model, on made-up inputs where none is given");
  AddBenchOptions(bench, running);
  CompareSettings comparing;
  CLI::App* compare = add_verb("compare", "Run models, and name the first node that differs", "A");
  AddCompareOptions(compare, comparing);

  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (const char* advice = words.empty() ? nullptr : InsteadOf(words[0])) {
    std::cerr << "onnxlight: there is no verb " << words[0] << "; use \"onnxlight " << advice
              << "\"\n";
    return kWrongUsage;
  }
  const auto is_named = [&](const CLI::App* verb) { return verb->get_name() == words[0]; };
  if (!words.empty() && !words[0].starts_with('-') &&
      std::as_const(app).get_subcommands(is_named).empty()) {
    std::cerr << "onnxlight: there is no verb " << utils::Quoted(words[0])
              << "; \"onnxlight help\" lists them\n";
    return kWrongUsage;
  }
  std::ranges::reverse(words);  // CLI11 takes them last first.
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kWrongUsage;
  }
  for (const CLI::App* verb : app.get_subcommands()) {
    if (!ReadsStandardInputTwice(*verb)) continue;
    std::cerr << "onnxlight: only one file can come from standard input\n";
    return kWrongUsage;
  }
  if (*info) return Info(input, describing);
  if (*dump) return Dump(input, flag);
  if (*check) return Check(input, checking);
  if (*convert) return Convert(input, converting);
  if (*diff) return Diff(input, other, flag);
  if (*draw) return Draw(input, drawing);
  if (*extract) return Extract(input, extracting);
  if (*externalize) return Externalize(input, externalizing);
  if (*run) return Run(input, running);
  if (*compare) return Compare(input, comparing);
  if (*test) return Test(input, cases, running);
  if (*bench) return Bench(input, running);
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace

int RunProgram(int argc, char** argv) {
  try {
    const int status = Main(wire::os::StartProgram(argc, argv));
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    PrintError(error);
  }
  return kBadInput;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
