// onnxlight-protoc: runs protoc, with our plugin in the place of its C++ generator.
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "tools/protoc/host.h"

namespace onnxlight::protoc {
namespace {

namespace fs = std::filesystem;

struct Programs {
  fs::path protoc;
  fs::path plugin;
};

Arguments ReadLines(const fs::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + ToText(path));
  Arguments lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// Passes over `self`, since this program may be on PATH under protoc's name.
fs::path FindProgram(const fs::path& name, const fs::path& self = {}) {
  for (const fs::path& folder : ProgramFolders()) {
    fs::path program = folder / name;
    std::error_code ignored;
    if (fs::is_regular_file(program, ignored) && !fs::equivalent(program, self, ignored)) {
      return program;
    }
  }
  throw std::runtime_error(ToText(name) + " is not on PATH");
}

// replace-protobuf.cmake links this program into a build, and names that build's programs beside
// it.
Programs FindPrograms(fs::path self) {
  if (!self.has_parent_path()) self = FindProgram(self);
  const fs::path chosen = self.parent_path() / "onnxlight-programs.txt";
  if (fs::exists(chosen)) {
    const Arguments lines = ReadLines(chosen);
    if (lines.size() != 2) {
      throw std::runtime_error(ToText(chosen) + " must have two lines: protoc, and the plugin");
    }
    return {ToPath(lines[0]), ToPath(lines[1])};
  }
  return {FindProgram("protoc" ONNXLIGHT_PROGRAM_SUFFIX, self),
          fs::canonical(self).replace_filename("protoc-gen-onnxlight" ONNXLIGHT_PROGRAM_SUFFIX)};
}

// To protoc, "@FILE" stands for the lines of that file.
Arguments ExpandFiles(const Arguments& given) {
  Arguments expanded;
  for (const std::string& argument : given) {
    if (argument.starts_with('@')) {
      const Arguments lines = ReadLines(ToPath(argument.substr(1)));
      expanded.insert(expanded.end(), lines.begin(), lines.end());
    } else {
      expanded.push_back(argument);
    }
  }
  return expanded;
}

// The plugin gets a second name, so that --onnxlight_out in the same call keeps its own options.
Arguments Redirect(Arguments arguments, const fs::path& plugin) {
  bool redirected = false;
  for (std::string& argument : arguments) {
    const std::string flag = argument.substr(0, argument.find('='));
    if (flag == "--cpp_out" || flag == "--cpp_opt") {
      argument.insert(2, "onnxlight_");
      redirected = true;
    }
  }
  if (redirected) {
    arguments.insert(arguments.begin(), {"--plugin=protoc-gen-onnxlight_cpp=" + ToText(plugin),
                                         "--onnxlight_cpp_opt=cpp_out"});
  }
  return arguments;
}

int Run(Arguments words) {
  const Programs programs = FindPrograms(ToPath(words.at(0)));
  words.erase(words.begin());
  return RunProtoc(programs.protoc, Redirect(ExpandFiles(words), programs.plugin));
}

}  // namespace
}  // namespace onnxlight::protoc

int main(int argc, char** argv) {
  try {
    return onnxlight::protoc::Run(onnxlight::protoc::CommandLine(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "onnxlight-protoc: " << error.what() << '\n';
    return 1;
  }
}
