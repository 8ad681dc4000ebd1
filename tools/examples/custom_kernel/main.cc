// Sorts the lines of the input by how close they are in meaning to a question. The model is a
// sentence encoder, to which this adds a custom operator, so that it takes text.
#include <onnxlight/core/session.h>
#include <onnxlight/cpu/cpu.h>

#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "word_piece.h"

namespace {

using namespace onnx::core::runtime;

std::vector<std::string> ReadLines(std::istream& stream) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(line);
  }
  return lines;
}

// Replaces the model's three inputs with one, "text", and a node that makes them from it.
void AddTokenizer(onnx::ModelProto& model, const std::string& vocabulary_path) {
  std::ifstream file(vocabulary_path, std::ios::binary);
  if (!file) throw std::runtime_error(vocabulary_path + ": cannot open it");

  onnx::GraphProto& graph = *model.mutable_graph();
  graph.clear_input();
  graph.add_input()->set_name("text");

  onnx::NodeProto& node = *graph.add_node();  // The session puts the nodes in order.
  node.set_domain("example");
  node.set_op_type("WordPiece");
  node.add_input("text");
  for (const char* name : {"input_ids", "attention_mask", "token_type_ids"}) node.add_output(name);

  onnx::AttributeProto& vocabulary = *node.add_attribute();
  vocabulary.set_name("vocabulary");
  vocabulary.set_type(onnx::AttributeProto::STRINGS);
  for (const std::string& token : ReadLines(file)) vocabulary.add_strings(token);

  onnx::OperatorSetIdProto& opset = *model.add_opset_import();
  opset.set_domain("example");
  opset.set_version(1);
}

// The meaning of a text is the sum of the vectors of its tokens, scaled to a length of 1.
std::vector<float> Embed(const RuntimeSession& session, const std::string& text,
                         RuntimeContext& context) {
  const NamedValues outputs = session.Run({{"text", Tensor::Of<std::string>({}, {text})}}, context);
  const Tensor& tokens = outputs.at(session.outputs().at(0).name).tensor();
  const auto values = tokens.Values<float>();
  std::vector<float> sum(static_cast<size_t>(tokens.dim(-1)));
  for (size_t i = 0; i < values.size(); ++i) sum[i % sum.size()] += values[i];
  const float length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0F));
  for (float& value : sum) value /= length;
  return sum;
}

void Search(const std::string& path, const std::string& vocabulary, const std::string& question) {
  onnx::cpu::RegisterBackend();
  RegisterWordPiece();
  onnx::ModelProto model = onnx::LoadModel(path);
  AddTokenizer(model, vocabulary);
  const RuntimeSession session(std::move(model));
  RuntimeContext context;

  const std::vector<float> wanted = Embed(session, question, context);
  std::multimap<float, std::string, std::greater<>> ranking;
  for (const std::string& line : ReadLines(std::cin)) {
    const std::vector<float> found = Embed(session, line, context);
    ranking.emplace(std::inner_product(found.begin(), found.end(), wanted.begin(), 0.0F), line);
  }
  for (const auto& [score, line] : ranking) {
    std::cout << std::setw(7) << score << "  " << onnx::utils::Printable(line) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: custom_kernel MODEL.onnx VOCAB.txt QUESTION < LINES\n";
    return 2;
  }
  try {
    std::cout << std::fixed << std::setprecision(4);
    Search(argv[1], argv[2], argv[3]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
