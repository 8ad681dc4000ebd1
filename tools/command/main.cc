// The arguments of the onnxlight command.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <iostream>
#include <utility>

#include "onnxlight/system/program.h"
#include "onnxlight/wire/error.h"
#include "tools/command/errors.h"
#include "tools/command/model_file.h"
#include "tools/command/program.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

CLI::Option* AddSize(CLI::App* verb, const char* name, int64_t& value, const char* help) {
  // Made only for an option that is given: all of them would take a tenth of a short run.
  const auto expand_unit = [](std::string& text) { return CLI::AsSizeValue(false)(text); };
  return verb->add_option(name, value, help)
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->transform(CLI::Validator(expand_unit, ""))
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

// A lone "-" stands for this stream, as it does in other commands.
CLI::Validator DashIs(const char* stream) {
  const auto replace = [stream](std::string& path) {
    if (path == "-") path = stream;
    return std::string();
  };
  return {replace, ""};
}

// A model under the name of another format would only fail later, in another program.
std::string RefuseForeignName(const std::string& path) {
  const std::string extension = workbench::ExtensionOf(path);
  if (extension == ".safetensors") return R"(for safetensors files, use "onnxlight externalize")";
  constexpr std::string_view kForeign[] = {".engine",    ".gguf", ".h5",     ".keras",   ".mlmodel",
                                           ".mlpackage", ".npy",  ".npz",    ".onnxtxt", ".pt",
                                           ".pte",       ".pth",  ".tflite", ".trt"};
  if (std::ranges::count(kForeign, extension) == 0) return "";
  return "cannot write " + extension + "; the formats are .onnx, .ort, .json and .textproto";
}

void AddOutputModel(CLI::App* verb, std::string& path) {
  verb->add_option("OUT", path, "Where to write: a .onnx, .ort, .json or .textproto file, or -")
      ->required()
      ->transform(DashIs("/dev/stdout"))
      ->check(RefuseForeignName);
}

// Each use of such an option takes one word, so that MODEL may follow it.
CLI::Option* AddRepeated(CLI::App* verb, const char* name, std::vector<std::string>& values,
                         const char* help) {
  return verb->add_option(name, values, help)->allow_extra_args(false);
}

void AddDim(const std::string& text, analysis::InputSizes& sizes) {
  const size_t split = text.rfind('=');
  int64_t& size = sizes.dims[text.substr(0, split)];
  if (split == text.npos || !absl::SimpleAtoi(text.substr(split + 1), &size) || size < 0) {
    throw CLI::ValidationError("--dim", "must be NAME=N");
  }
}

// Commas and brackets are taken too, since `info` and `bench` print shapes with them.
void AddShape(const std::string& text, analysis::InputSizes& sizes) {
  const size_t split = text.rfind('=');
  bool is_valid = split != text.npos;
  std::string list = text.substr(split + 1);
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  std::vector<int64_t> shape;
  for (const auto part : absl::StrSplit(list, absl::ByAnyChar("xX,"))) {
    if (list.empty()) break;  // A scalar.
    int64_t& size = shape.emplace_back(-1);
    is_valid = is_valid && (part == "?" || (absl::SimpleAtoi(part, &size) && size >= -1));
  }
  if (!is_valid)
    throw CLI::ValidationError("--shape", "must be INPUT=SIZES, such as x=1x3x224x224");
  sizes.shapes[text.substr(0, split)] = std::move(shape);
}

void AddSizeOptions(CLI::App* verb, analysis::InputSizes& sizes) {
  const auto add = [&](const char* name, auto parse, const char* help) {
    const auto parse_all = [parse, &sizes](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) parse(text, sizes);
    };
    return verb->add_option_function<std::vector<std::string>>(name, parse_all, help)
        ->allow_extra_args(false);
  };
  add("--dim", AddDim, "The size of a named dimension")->type_name("NAME=N");
  add("--shape", AddShape, "The shape of an input")->type_name("INPUT=1x3x224x224");
}

CLI::Option* AddValueOption(CLI::App* verb, const char* name, std::vector<std::string>& values,
                            const char* help) {
  const auto check = [](const std::string& text) {
    const bool is_archive = text == "-" || workbench::ExtensionOf(text) == ".npz";
    return is_archive || text.find('=') != text.npos
               ? ""
               : "must be NAME=FILE, NAME=VALUE, a .npz file or -";
  };
  return AddRepeated(verb, name, values, help)->type_name("NAME=FILE")->check(check);
}

CLI::Option* AddInputOption(CLI::App* verb, InputSettings& settings) {
  return AddValueOption(verb, "--input", settings.inputs,
                        "An input: a .npy, .npz or .pb file, - or a value such as sr=16000 or "
                        "ids=1,2,3. A .npz file needs no NAME");
}

std::array<CLI::Option*, 2> AddClosenessOptions(CLI::App* verb, workbench::Closeness& closeness) {
  const auto not_negative = [](const std::string& text) {
    double number = 0;
    return absl::SimpleAtod(text, &number) && number >= 0 ? "" : "must be a number of 0 or more";
  };
  CLI::Option* rtol =
      verb->add_option("--rtol", closeness.rtol, "A real may be off by atol + rtol * |expected|")
          ->capture_default_str();
  CLI::Option* atol = verb->add_option_function<double>(
      "--atol", [&closeness](const double& value) { closeness.atol = value; },
      "By default rtol times the median size of the tensor's elements");
  return {rtol->check(not_negative), atol->check(not_negative)};
}

void AddCheckOptions(CLI::App* verb, CheckSettings& settings) {
  verb->add_option("MODEL", settings.paths,
                   "One or more .onnx, .ort, .json or .textproto files, or -")
      ->required()
      ->transform(DashIs("/dev/stdin"));
  verb->add_flag("--strict", settings.strict, "Give the verdict of ONNX's full check");
  verb->add_flag("--runnable", settings.runnable, "Also ask whether every node has a kernel");
}

void AddConvertOptions(CLI::App* verb, ConvertSettings& settings) {
  SerializeOptions& save = settings.save;
  AddOutputModel(verb, settings.output);
  CLI::Option* one_file =
      verb->add_flag("--inline", settings.make_inline, "Put all data in the model file");
  verb->add_option("--external-data", settings.external_data,
                   "Move payloads to this file beside OUT")
      ->type_name("NAME")
      ->excludes(one_file);
  AddSize(verb, "--threshold", save.raw_data_threshold, "Smaller payloads are not moved or aligned")
      ->capture_default_str();
  AddSize(verb, "--align,--alignment", save.alignment, "Align payloads in data files")
      ->check(CLI::Range(0, 1 << 30).description(""))
      ->excludes(one_file);
  AddAlignment(verb, "--align-inline", save.inline_alignment, "Align payloads in the model file");
  AddSize(verb, "--max-file-size", save.max_external_file_size,
          "Go on in NAME.1, NAME.2, ... past this size, such as 2GB")
      ->excludes(one_file);
  verb->add_flag("--fsync", save.fsync, "Wait until the files are on the disk");
  verb->add_flag("--via-ir", settings.via_ir, "Decode into the editable graph, and encode again");
  verb->add_flag("--infer-shapes", settings.infer_shapes,
                 "Declare the type and shape of every value");
  verb->add_flag("--optimize", settings.optimize,
                 "Fold what constants and shapes settle, prune, and print what changed");
  verb->add_flag("--freeze-defaults", settings.freeze_defaults,
                 "First make constants of the inputs that have an initializer");
}

// An option that may be repeated, whose words have a "=". `take` gets what is before and behind it.
void AddPairs(CLI::App* verb, const char* name, const char* form, const char* help,
              std::function<void(std::string, std::string)> take) {
  const auto split = [name, form, take = std::move(take)](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const size_t sign = word.find('=');
      if (sign == 0 || sign == std::string::npos) {
        throw CLI::ValidationError(name, std::string("must be ") + form);
      }
      take(word.substr(0, sign), word.substr(sign + 1));
    }
  };
  verb->add_option_function<std::vector<std::string>>(name, split, help)
      ->allow_extra_args(false)
      ->type_name(form);
}

void AddEditOptions(CLI::App* verb, ConvertSettings& settings) {
  AddSizeOptions(verb, settings.sizes);
  CLI::Option* float16 = verb->add_flag("--float16", settings.float16,
                                        "Convert weights and arithmetic, where that is safe");
  AddRepeated(verb, "--keep-float", settings.keep_float,
              "An operator, a node or a node's output that --float16 leaves alone")
      ->type_name("NAME")
      ->needs(float16);
  AddPairs(verb, "--rename", "OLD=NEW", "Rename an input, an output or an inner value",
           [&settings](const std::string& from, const std::string& to) {
             if (settings.new_names.try_emplace(from, to).first->second == to) return;
             throw CLI::ValidationError("--rename", utils::Quoted(from) + " gets two names");
           });
  AddPairs(verb, "--metadata", "KEY=VALUE", "Set an entry of the model's metadata",
           [&settings](std::string key, std::string value) {
             settings.metadata.emplace_back(std::move(key), std::move(value));
           });
}

void AddVerifyOptions(CLI::App* verb, ConvertSettings& settings) {
  CLI::Option* verify = verb->add_flag("--verify", settings.verify,
                                       "Run both models, and write nothing if they differ");
  AddInputOption(verb, settings)->needs(verify);
  const auto [rtol, atol] = AddClosenessOptions(verb, settings.closeness);
  rtol->needs(verify)->description(rtol->get_description() + "; 0.02 by default with --float16");
  atol->needs(verify);
  verb->callback([&settings, given = rtol] {
    // One rounding to float16 is up to 0.0005, and those of a model's layers add up.
    if (settings.float16 && given->count() == 0) settings.closeness.rtol = 0.02;
  });
}

void AddExtractOptions(CLI::App* verb, ExtractSettings& settings) {
  AddOutputModel(verb, settings.output);
  AddRepeated(verb, "--input", settings.inputs, "A value at which the part starts")
      ->type_name("NAME");
  AddRepeated(verb, "--output", settings.outputs, "A value at which it ends")->type_name("NAME");
}

void AddExternalizeOptions(CLI::App* verb, ExternalizeSettings& settings) {
  verb->add_option("DIR", settings.folder, "Gets model.onnx, config.json and the weights")
      ->required()
      ->check([](const std::string& path) { return path == "-" ? "must be a folder, not -" : ""; });
  AddSize(verb, "--min-size", settings.min_size,
          "Smaller initializers stay in the model (1024, or 0 with --match)");
  AddRepeated(verb, "--match", settings.patterns,
              "Only names that fit a pattern, such as 'encoder.*'")
      ->type_name("GLOB");
  AddSize(verb, "--max-shard-size", settings.max_shard_size, "Start another file past this size");
}

void AddKernelOptions(CLI::App* verb, KernelSettings& settings) {
  CLI::Option* reference = verb->add_flag("--reference", settings.reference,
                                          "Use the plain kernels, not the tuned ones");
  verb->add_option("--precision", settings.precision,
                   "What the factors of products and convolutions are rounded to")
      ->check(CLI::IsMember({"float", "bf16"}))
      ->excludes(reference);
  verb->add_flag("--float-activations", settings.float_activations,
                 "Never round the activations of MatMulNBits to 8 bits");
}

void AddWeightsOption(CLI::App* verb, std::string& config) {
  verb->add_option("--weights", config, "The config.json of external weights")->type_name("CONFIG");
}

void AddSessionOptions(CLI::App* verb, RunSettings& settings) {
  AddInputOption(verb, settings);
  AddWeightsOption(verb, settings.weights);
  AddKernelOptions(verb, settings);
  verb->add_flag("--report", settings.report,
                 "Show which nodes are fused, tuned or plain, and why");
}

void AddRunOptions(CLI::App* verb, RunSettings& settings) {
  AddSessionOptions(verb, settings);
  AddRepeated(verb, "--output", settings.outputs,
              "Give this value in place of the outputs; it may be any inside the model")
      ->type_name("NAME");
  verb->add_option("--output-dir", settings.output_dir, "Write the outputs here, as .npy files")
      ->type_name("DIR")
      ->check([](const std::string& path) {
        return path == "-" ? "for standard output, use --output-file -" : "";
      });
  verb->add_option("-o,--output-file", settings.output_file,
                   "Write the outputs to one .npz or .npy file, or to -")
      ->type_name("FILE")
      ->transform(DashIs("/dev/stdout"))
      ->check([](const std::string& path) {
        const std::string kind = workbench::ExtensionOf(path);
        const bool known = kind == ".npz" || kind == ".npy" || path == "/dev/stdout";
        return known ? "" : "must end in .npz or .npy, or be -";
      });
}

void AddBenchOptions(CLI::App* verb, BenchSettings& settings) {
  AddSessionOptions(verb, settings);
  AddSizeOptions(verb, settings.sizes);
  verb->add_option("--runs", settings.runs, "Timed runs; else as many as fit in a second")
      ->check(AtLeast(1));
  verb->add_flag("--json", settings.as_json, "Write JSON");
  verb->add_flag("--profile", settings.profile, "Also show the time of each operator");
  verb->add_flag("--nodes", settings.lists_nodes, "As --profile, and also the time of each node");
  verb->add_option("--trace", settings.trace, "Write a trace of the nodes for Perfetto, as JSON")
      ->type_name("FILE")
      ->transform(DashIs("/dev/stdout"));
}

void AddCompareOptions(CLI::App* verb, CompareSettings& settings) {
  CLI::Option* other =
      verb->add_option("B", settings.other,
                       "A model, or saved values: a .npz file or a folder. Without it, A runs with "
                       "and without the CPU backend")
          ->transform(DashIs("/dev/stdin"));
  AddValueOption(verb, "--expected", settings.expected,
                 "A saved output or inner value, in the forms that --input takes")
      ->excludes(other);
  AddInputOption(verb, settings);
  AddSizeOptions(verb, settings.sizes);
  AddClosenessOptions(verb, settings.closeness);
  AddWeightsOption(verb, settings.weights);
  AddKernelOptions(verb, settings);
  verb->add_flag("--outputs-only", settings.outputs_only,
                 "Do not look for the first node that differs");
}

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

void AddDrawOptions(CLI::App* verb, DrawSettings& settings) {
  verb->add_option("-o,--output", settings.output, "A .svg, .png, .pdf or .dot file, or - for dot")
      ->required()
      ->transform(DashIs("/dev/stdout"))
      ->check([](const std::string& path) {
        if (path == "/dev/stdout") return "";
        const std::string kind = workbench::ExtensionOf(path);
        const bool known = kind == ".svg" || kind == ".png" || kind == ".pdf" || kind == ".dot";
        return known ? "" : "must end in .svg, .png, .pdf or .dot";
      });
  verb->add_option("--match", settings.match,
                   "Only nodes whose name or outputs contain this text, in subgraphs too");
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
