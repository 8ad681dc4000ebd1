// A sample program does one piece of work, once, and prints its milliseconds and its peak MiB.
// Usage: PROGRAM WORK FILE THREADS OUTPUT
// With repeat_ before WORK it does the work some more times, and prints their median as well.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace sample {

inline void Require(bool condition, const char* what) {
  if (condition) return;
  std::cerr << "failed: " << what << '\n';
  std::exit(1);
}

inline size_t later_runs = 0;

struct Arguments {
  Arguments(int argc, char** argv) {
    Require(argc == 5, "usage: PROGRAM WORK FILE THREADS OUTPUT");
    work = argv[1];
    if (constexpr std::string_view kRepeat = "repeat_"; work.starts_with(kRepeat)) {
      work.erase(0, kRepeat.size());
      later_runs = 15;
    }
    file = argv[2];
    threads = static_cast<int>(std::strtol(argv[3], nullptr, 10));
    output = argv[4];
  }

  std::string work;
  std::string file;
  int threads;
  std::string output;
};

inline std::string ReadFile(const std::string& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream file(path, std::ios::binary);
  Require(file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())).good(), "read");
  return bytes;
}

// The files that `list` names, one a line.
inline std::vector<std::string> ReadListed(const std::string& list) {
  std::vector<std::string> contents;
  std::ifstream paths(list);
  for (std::string path; std::getline(paths, path);) contents.push_back(ReadFile(path));
  return contents;
}

template <class Work>
double Milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return time.count();
}

inline double PeakMebibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double peak_kib = 0;
  status >> peak_kib;
  return peak_kib / 1024;
}

// Ends the process without destroying what is alive, which would only make the benchmark longer.
template <class Work>
[[noreturn]] void Measure(Work work) {
  const double time = Milliseconds(work);
  std::vector<double> later(later_runs);
  for (double& run : later) run = Milliseconds(work);
  std::sort(later.begin(), later.end());
  std::cout << time << ' ' << PeakMebibytes();
  if (!later.empty()) std::cout << ' ' << later[later.size() / 2];
  std::cout << std::endl;
  std::_Exit(0);
}

// Looks at the size and the last character of a string, so that it must really be there.
inline size_t Glance(const std::string& text) {
  return text.empty() ? 0 : text.size() + static_cast<unsigned char>(text.back());
}

// Reads every name, input, output and attribute of a graph, and returns a sum of what it saw.
template <class Graph>
size_t ReadAll(const Graph& graph) {
  size_t sum = Glance(graph.name());
  for (const auto& node : graph.node()) {
    sum += Glance(node.name()) + Glance(node.op_type());
    for (const std::string& input : node.input()) sum += Glance(input);
    for (const std::string& output : node.output()) sum += Glance(output);
    for (const auto& attribute : node.attribute()) {
      sum += Glance(attribute.name()) + Glance(attribute.s()) + attribute.t().raw_data().size();
      sum += static_cast<size_t>(attribute.type() + attribute.i()) + (attribute.f() != 0 ? 1 : 0);
      for (const auto value : attribute.ints()) sum += static_cast<size_t>(value);
    }
  }
  for (const auto& tensor : graph.initializer()) sum += Glance(tensor.name());
  for (const auto* values : {&graph.input(), &graph.output(), &graph.value_info()}) {
    for (const auto& value : *values) sum += Glance(value.name());
  }
  return sum;
}

// Parses, and for the work `read` also reads.
template <class Model>
void Parse(Model& model, const std::string& bytes, bool reads) {
  Require(model.ParseFromString(bytes), "parse");
  if (reads) Require(ReadAll(model.graph()) > 1, "read");
}

// The work that both libraries do through the same calls. Returns if it is none of these.
template <class Model>
void MeasureCommonWork(const Arguments& arguments) {
  const std::string& work = arguments.work;
  if (work == "small") {
    const std::vector<std::string> models = ReadListed(arguments.file);
    Measure([&] {
      for (int round = 0; round < 20; ++round) {
        for (const std::string& bytes : models) {
          Model model;
          Require(model.ParseFromString(bytes), "parse");
          Require(model.SerializeAsString().size() == bytes.size(), "serialize");
        }
      }
    });
  }
  if (work != "parse" && work != "read" && work != "serialize" && work != "copy") return;
  const std::string bytes = ReadFile(arguments.file);
  if (work == "parse" || work == "read") {
    Measure([&] {
      Model model;
      Parse(model, bytes, work == "read");
    });
  }
  Model model;
  Require(model.ParseFromString(bytes), "parse");
  std::string out;
  if (work == "serialize") {
    Measure([&] {
      std::string().swap(out);  // Each run gets its memory anew.
      Require(model.SerializeToString(&out) && out.size() == bytes.size(), "serialize");
    });
  }
  Model copy;
  Measure([&] { copy.CopyFrom(model); });
}

}  // namespace sample
