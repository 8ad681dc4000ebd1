#include "word_piece.h"

#include <onnxlight/core/kernel_dispatch_table.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "words.h"

namespace {

using namespace onnx::core::runtime;

class WordPiece final : public KernelBase {
 public:
  // Runs once for each node, when the session is prepared.
  explicit WordPiece(Attributes& attributes) : max_length_(attributes.Int("max_length", 512)) {
    if (max_length_ < 2) throw std::runtime_error("max_length must be 2 or more");
    int64_t id = 0;
    for (const std::string& token : attributes.Strings("vocabulary")) ids_[token] = id++;
    for (const std::string mark : {"[CLS]", "[SEP]", "[UNK]"}) {
      if (!ids_.contains(mark)) throw std::runtime_error("the vocabulary lacks " + mark);
    }
  }

  // Threads may share a kernel, so this changes no member.
  void Run(RuntimeContext& context) override {
    const Tensor& text = context.Input(0);
    if (text.size() != 1) throw std::runtime_error("the input must be one string");

    std::vector<int64_t> ids = {ids_.at("[CLS]")};
    for (const Word& word : SplitIntoWords(text.Values<std::string>()[0])) {
      for (const int64_t id : Cut(word)) ids.push_back(id);
    }
    if (std::ssize(ids) >= max_length_) ids.resize(static_cast<size_t>(max_length_ - 1));
    ids.push_back(ids_.at("[SEP]"));

    const Shape shape = {1, std::ssize(ids)};
    std::ranges::copy(ids, context.Output<int64_t>(0, shape));
    std::fill_n(context.Output<int64_t>(1, shape), ids.size(), 1);
    std::fill_n(context.Output<int64_t>(2, shape), ids.size(), 0);
  }

 private:
  // Takes the longest known piece again and again. A piece that continues a word starts with "##".
  std::vector<int64_t> Cut(const Word& word) const {
    constexpr size_t kLongestWord = 100;
    if (word.characters > kLongestWord) return {ids_.at("[UNK]")};
    std::vector<int64_t> pieces;
    for (size_t start = 0; start < word.text.size();) {
      const std::string prefix = start == 0 ? "" : "##";
      std::string piece = word.text.substr(start);
      while (!piece.empty() && !ids_.contains(prefix + piece)) piece.pop_back();
      if (piece.empty()) return {ids_.at("[UNK]")};
      pieces.push_back(ids_.at(prefix + piece));
      start += piece.size();
    }
    return pieces;
  }

  int64_t max_length_;
  std::unordered_map<std::string, int64_t> ids_;
};

}  // namespace

void RegisterWordPiece() {
  const Arity arity = {.min_inputs = 1, .max_inputs = 1, .max_outputs = 3};
  RegisterKernelFn("example", "WordPiece", onnx::core::symbolic::Device::kCPU,
                   Factory<WordPiece>(arity));
}
