#include "onnxlight/workbench/value_arguments.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "onnxlight/workbench/comparing/value_table.h"
#include "onnxlight/workbench/files/file_bytes.h"
#include "onnxlight/workbench/files/literal.h"
#include "onnxlight/workbench/files/value_content.h"
#include "onnxlight/workbench/files/zip.h"
#include "onnxlight/workbench/fit_value.h"
#include "onnxlight/workbench/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using wire::os::FileInfo;

// Text such as a long list is no valid path, which is no error here.
FileInfo::Kind KindOfPath(const std::string& path) {
  try {
    return wire::os::Stat(path).kind;
  } catch (const std::runtime_error&) {
    return FileInfo::kMissing;
  }
}

std::string ArrayNameOf(const ZipMember& member) {
  const std::string& name = member.name;
  return name.ends_with(".npy") ? name.substr(0, name.size() - 4) : name;
}

// Puts `place` before the message of an error.
template <class Work>
auto AtPlace(const std::string& place, const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    wire::Fail(wire::kBadInput, {place, ": ", error.what()});
  }
}

// Reads the arguments that give inputs, or those that give expected values.
class ArgumentReader {
 public:
  ArgumentReader(const ModelProto& model, bool reads_inputs)
      : session_(model), table_(model.graph()), reads_inputs_(reads_inputs) {
    for (const Port& port : reads_inputs ? session_.inputs() : session_.outputs()) {
      if (!port.has_default) by_position_.push_back(port.name);
    }
    const GraphProto& graph = model.graph();
    for (const auto* list : {&graph.value_info(), &graph.output(), &graph.input()}) {
      for (const ValueInfoProto& value : *list) {
        if (value.has_type()) types_[value.name()] = &value.type();
      }
    }
  }

  NamedValues Read(const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) {
      const size_t split = SplitOf(argument);
      if (split == std::string::npos) {
        ReadUnnamed(argument);
      } else {
        ReadNamed(argument.substr(0, split), argument.substr(split + 1));
      }
    }
    named_.merge(unnamed_);
    for (auto& entry : named_) {
      if (!reads_inputs_) break;
      entry.second = AtPlace("input " + utils::Quoted(entry.first),
                             [&] { return FitToType(entry.second, TypeOf(entry.first)); });
    }
    return std::move(named_);
  }

 private:
  bool Knows(const std::string& name) const {
    return reads_inputs_ ? session_.FindInput(name).has_value() : table_.Has(name);
  }

  void Require(const std::string& name) const {
    if (reads_inputs_) session_.InputIndex(name);
    table_.Require(name);
  }

  const TypeProto* TypeOf(const std::string& name) const {
    const auto found = types_.find(name);
    return found != types_.end() ? found->second : nullptr;
  }

  // Both a name and a path may have an equals sign, so the model's names settle where to split.
  size_t SplitOf(const std::string& argument) const {
    for (size_t at = argument.size(); at-- > 0;) {
      if (argument[at] == '=' && Knows(argument.substr(0, at))) return at;
    }
    return KindOfPath(argument) != FileInfo::kMissing ? std::string::npos : argument.find('=');
  }

  void Add(NamedValues& values, const std::string& name, Value value) const {
    if (values.emplace(name, std::move(value)).second) return;
    wire::Fail(wire::kBadInput,
               {reads_inputs_ ? "input " : "value ", utils::Quoted(name), " is given twice"});
  }

  // Calls `use` with the bytes of the file, and names the file in its errors.
  template <class Use>
  static void WithFile(const std::string& path, const Use& use) {
    const utils::MemoryRange content = ReadAllBytes(path == "-" ? "/dev/stdin" : path);
    AtPlace(path == "-" ? "standard input" : utils::Printable(path), [&] { use(content); });
  }

  Value ReadMember(const utils::MemoryRange& archive, const ZipMember& member,
                   const std::string& name) const {
    return AtPlace("array " + utils::Quoted(ArrayNameOf(member)), [&] {
      return ParseValue(ReadZipMember(archive, member), ".npy", TypeOf(name));
    });
  }

  void ReadNamed(const std::string& name, const std::string& text) {
    Require(name);
    const std::string extension = ExtensionOf(text);
    const FileInfo::Kind kind = KindOfPath(text);
    const bool is_there = kind != FileInfo::kMissing && kind != FileInfo::kFolder;
    const bool is_file =
        text == "-" || extension == ".npy" || extension == ".npz" || extension == ".pb" || is_there;
    if (!is_file) {
      const std::optional<Tensor> literal = AtPlace(
          "the value of " + utils::Quoted(name), [&] { return ParseLiteral(text, TypeOf(name)); });
      if (literal) return Add(named_, name, *literal);
      wire::Fail(wire::kBadInput, {"the value of ", utils::Quoted(name), ": ", utils::Quoted(text),
                                   " is neither a file nor a number"});
    }
    Value value;
    WithFile(text, [&](const utils::MemoryRange& content) {
      if (StartsAsZip(content.bytes)) {
        for (const ZipMember& member : ListZip(content.bytes)) {
          if (ArrayNameOf(member) == name) value = ReadMember(content, member, name);
        }
      }
      if (!value.is_set()) value = ParseValue(content, extension, TypeOf(name));
    });
    Add(named_, name, std::move(value));
  }

  void ReadUnnamed(const std::string& path) {
    if (!reads_inputs_ && KindOfPath(path) == FileInfo::kFolder) return ReadFolder(path);
    WithFile(path, [&](const utils::MemoryRange& content) {
      if (StartsAsZip(content.bytes) || ExtensionOf(path) == ".npz") return ReadArchive(content);
      if (by_position_.size() != 1) {
        wire::Fail({"it is no .npz file, so say which of the model's ", by_position_.size(),
                    reads_inputs_ ? " inputs" : " outputs", " it is, as in NAME=FILE"});
      }
      Add(unnamed_, by_position_[0],
          ParseValue(content, ExtensionOf(path), TypeOf(by_position_[0])));
    });
  }

  void ReadArchive(const utils::MemoryRange& archive) {
    for (const ZipMember& member : ListZip(archive.bytes)) {
      std::string name = ArrayNameOf(member);
      size_t position = 0;
      if (!Knows(name) && name.starts_with("arr_") && absl::SimpleAtoi(name.substr(4), &position) &&
          position < by_position_.size()) {
        name = by_position_[position];
      }
      // One archive often holds a run's inputs and its results.
      if (!Knows(name) && table_.Has(name)) continue;
      Require(name);
      Add(unnamed_, name, ReadMember(archive, member, name));
    }
  }

  void ReadFolder(const std::string& folder) {
    std::vector<std::string> names = by_position_;
    for (const NodeProto* node : table_.nodes()) {
      names.insert(names.end(), node->output().begin(), node->output().end());
    }
    for (const Port& port : session_.inputs()) names.push_back(port.name);
    const size_t count_before = unnamed_.size();
    const auto read = [&](const std::string& name, const std::string& file) {
      const std::string path = wire::os::Join(folder, file);
      if (KindOfPath(path) != FileInfo::kRegular) return;
      WithFile(path, [&](const utils::MemoryRange& content) {
        Add(unnamed_, name, ParseValue(content, ExtensionOf(file), TypeOf(name)));
      });
    };
    std::set<std::string> seen = {""};
    std::set<std::string> stems;
    for (const std::string& name : names) {
      if (!seen.insert(name).second) continue;
      const std::string stem = FileStem(name, stems);
      read(name, stem + ".npy");
      read(name, stem + ".pb");
    }
    if (unnamed_.size() != count_before) return;
    wire::Fail(
        wire::kBadInput,
        {utils::Printable(folder), ": no file there is named after a value of the model, as ",
         "NAME.npy or NAME.pb; `onnxlight test` takes ONNX's layout of test cases"});
  }

  const RuntimeSession session_;  // It is never prepared, and only knows the ports.
  const ValueTable table_;
  const bool reads_inputs_;
  std::vector<std::string> by_position_;
  std::map<std::string, const TypeProto*> types_;
  NamedValues named_;
  NamedValues unnamed_;
};

}  // namespace

NamedValues ReadInputArguments(const ModelProto& model, const std::vector<std::string>& arguments) {
  return arguments.empty() ? NamedValues() : ArgumentReader(model, true).Read(arguments);
}

NamedValues ReadSavedValues(const ModelProto& model, const std::vector<std::string>& arguments) {
  return ArgumentReader(model, false).Read(arguments);
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
