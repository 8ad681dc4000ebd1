// The options of each verb.
#pragma once

#include "onnxlight/wire/error.h"
#include "tools/command/option_forms.h"

namespace ONNX_LIGHT_NAMESPACE::command {

inline void AddCheckOptions(CLI::App* verb, CheckSettings& settings) {
  verb->add_option("MODEL", settings.paths,
                   "One or more .onnx, .ort, .json or .textproto files, or -")
      ->required()
      ->transform(DashIs("/dev/stdin"));
  verb->add_flag("--strict", settings.strict, "Give the verdict of ONNX's full check");
  verb->add_flag("--runnable", settings.runnable, "Also ask whether every node has a kernel");
}

inline void AddConvertOptions(CLI::App* verb, ConvertSettings& settings) {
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

inline void AddEditOptions(CLI::App* verb, ConvertSettings& settings) {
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

inline void AddVerifyOptions(CLI::App* verb, ConvertSettings& settings) {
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

inline void AddExtractOptions(CLI::App* verb, ExtractSettings& settings) {
  AddOutputModel(verb, settings.output);
  AddRepeated(verb, "--input", settings.inputs, "A value at which the part starts")
      ->type_name("NAME");
  AddRepeated(verb, "--output", settings.outputs, "A value at which it ends")->type_name("NAME");
}

inline void AddExternalizeOptions(CLI::App* verb, ExternalizeSettings& settings) {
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

inline void AddKernelOptions(CLI::App* verb, KernelSettings& settings) {
  CLI::Option* reference = verb->add_flag("--reference", settings.reference,
                                          "Use the plain kernels, not the tuned ones");
  verb->add_option("--precision", settings.precision,
                   "What the factors of products and convolutions are rounded to")
      ->check(CLI::IsMember({"float", "bf16"}))
      ->excludes(reference);
  verb->add_flag("--float-activations", settings.float_activations,
                 "Never round the activations of MatMulNBits to 8 bits");
}

inline void AddWeightsOption(CLI::App* verb, std::string& config) {
  verb->add_option("--weights", config, "The config.json of external weights")->type_name("CONFIG");
}

inline void AddSessionOptions(CLI::App* verb, RunSettings& settings) {
  AddInputOption(verb, settings);
  AddWeightsOption(verb, settings.weights);
  AddKernelOptions(verb, settings);
  verb->add_flag("--report", settings.report,
                 "Show which nodes are fused, tuned or plain, and why");
}

inline void AddRunOptions(CLI::App* verb, RunSettings& settings) {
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

inline void AddBenchOptions(CLI::App* verb, BenchSettings& settings) {
  AddSessionOptions(verb, settings);
  AddSizeOptions(verb, settings.sizes);
  verb->add_option("--runs", settings.runs, "Timed runs; else as many as fit in a second")
      ->check(AtLeast(1));
  verb->add_flag("--json", settings.as_json, "Write JSON");
  verb->add_flag("--profile", settings.profile, "Also show the time of each operator");
  verb->add_flag("--nodes", settings.lists_nodes, "As --profile, and also the time of each node");
  verb->add_option("--trace", settings.trace, "Write a trace of the nodes for Perfetto, as JSON")
      ->type_name("FILE")
      ->transform(DashIs("/dev/stdout"))
      ->check([](const std::string& path) {
        const bool known = path == "/dev/stdout" || workbench::ExtensionOf(path) == ".json";
        return known ? "" : "must end in .json, or be -";
      });
}

inline void AddCompareOptions(CLI::App* verb, CompareSettings& settings) {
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

inline void AddDrawOptions(CLI::App* verb, DrawSettings& settings) {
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

}  // namespace ONNX_LIGHT_NAMESPACE::command
