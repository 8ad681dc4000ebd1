// Operators on strings.
#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void StringSplit(RuleContext& c) {
  if (c.Shape(0) != nullptr) c.SetShape(0, Joined(*c.Shape(0), Sizes(1)));
  c.CopyShape(0, 1);
}

void StringNormalizer(RuleContext& c) {
  const int rank = c.Input(0).rank();
  if (rank < 0) return;
  const Wording message = {"the input must be a vector or one row"};
  c.Require(rank == 1 || (rank == 2 && !Clash(c.Input(0).size(0), 1)), message);
  c.RequireStrictly(rank == 1 || c.Input(0).size(0) == 1, message);
  c.SetShape(0, rank == 1 ? Sizes(1) : Sizes{1, {}});
}

void TfIdfVectorizer(RuleContext& c) {
  const int rank = c.Input(0).rank();
  if (rank < 0) return;
  const Integers columns = c.Ints("ngram_indexes");
  c.Require(!columns.empty() && *std::min_element(columns.begin(), columns.end()) >= 0,
            {"ngram_indexes needs at least one entry, and none that is negative"});
  c.Require(rank <= 2, {"the input has rank ", rank, "; expected 1 or 2"});
  c.RequireStrictly(rank != 0, {"the input must not be a scalar"});
  const Size width = Size(*std::max_element(columns.begin(), columns.end())) + 1;
  c.SetShape(0, rank == 2 ? Sizes{c.Input(0).size(0), width} : Sizes{width});
}

}  // namespace

void AddTextRules(RuleSet rules) {
  rules.Add("RegexFullMatch", SameAsInput);
  rules.Add("StringConcat", Broadcast);
  rules.Add("StringSplit", StringSplit);
  rules.Add("StringNormalizer", StringNormalizer);
  rules.Add("TfIdfVectorizer", TfIdfVectorizer);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
