// The operators of ai.onnx.ml.
#include <algorithm>
#include <numeric>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// The element type and the length of an attribute that is a list or a vector.
struct Column {
  int32_t type = 0;
  Size length;
};

Column ColumnOf(RuleContext& c, std::string_view name) {
  const AttributeProto* list = c.Attribute(name);
  if (list == nullptr) return {};
  if (list->ints_size() != 0) return {tensors::kInt64, list->ints_size()};
  if (list->floats_size() != 0) return {tensors::kFloat, list->floats_size()};
  if (list->strings_size() != 0) return {tensors::kString, list->strings_size()};
  if (!list->has_t()) return {0, 0};
  c.Require(list->t().dims_size() == 1, {name, " must have rank 1"});
  return {list->t().data_type(), list->t().dims(0)};
}

// The first of the attributes that has entries.
Column OneColumnOf(RuleContext& c, std::initializer_list<std::string_view> names) {
  Column found;
  for (const std::string_view name : names) {
    const Column column = ColumnOf(c, name);
    if (found.type == 0 && column.length.is_known()) found = column;
  }
  return found;
}

size_t CountGiven(RuleContext& c, std::initializer_list<std::string_view> names) {
  return std::count_if(names.begin(), names.end(), [&](auto name) { return c.Has(name); });
}

Column ClassLabels(RuleContext& c) {
  Column labels = OneColumnOf(c, {"classlabels_strings", "classlabels_ints", "classlabels_int64s"});
  if (labels.type == 0) labels.type = tensors::kInt64;
  return labels;
}

// A vector is one row.
Size Rows(const Type& x) {
  if (x.rank() == 0 || x.rank() == 1) return 1;
  return x.rank() == 2 ? x.size(0) : Size();
}

void SetClassified(RuleContext& c, const Size& scores) {
  c.SetElementType(0, ClassLabels(c).type);
  c.SetShape(0, {Rows(c.Input(0))});
  c.SetShape(1, {Rows(c.Input(0)), scores});
}

void LinearClassifier(RuleContext& c) {
  c.Require(c.Input(0).rank() <= 2, {"the input must be a vector or a matrix"});
  SetClassified(c, ClassLabels(c).length);
}

void SVMClassifier(RuleContext& c) {
  const Size classes = ClassLabels(c).length;
  const Integers vectors = c.Ints("vectors_per_class");
  const bool is_linear = std::all_of(vectors.begin(), vectors.end(), [](auto n) { return n == 0; });
  // Without probabilities there is a score for each pair of classes.
  const bool scores_pairs = !is_linear && ColumnOf(c, "prob_a").type == 0;
  SetClassified(c, scores_pairs ? Max(FloorDiv(classes * (classes - 1), 2), 2) : classes);
}

// Those of the attributes that have entries must have equally many.
void CheckOneLength(RuleContext& c, std::initializer_list<std::string_view> names) {
  Size length;
  for (const std::string_view name : names) {
    const Size next = ColumnOf(c, name).length;
    if (next == 0) continue;
    c.Require(!Clash(length, next),
              {name, " has ", next.number(), " entries; expected ", length.number()});
    if (next.is_known()) length = next;
  }
}

// The trees of opsets 1 and 3. `leaves` is "class" or "target".
void CheckTreesByIds(RuleContext& c, const std::string& leaves) {
  CheckOneLength(c, {"nodes_nodeids", "nodes_treeids", "nodes_featureids", "nodes_modes",
                     "nodes_values", "nodes_truenodeids", "nodes_falsenodeids"});
  CheckOneLength(c, {leaves + "_ids", leaves + "_nodeids", leaves + "_treeids"});
  for (const std::string& name : {std::string("nodes_values"), std::string("nodes_hitrates"),
                                  std::string("base_values"), leaves + "_weights"}) {
    c.Require(!c.Has(name) || !c.Has(name + "_as_tensor"),
              {"has both ", name, " and ", name, "_as_tensor"});
  }
}

void TreeEnsembleClassifier(RuleContext& c) {
  SetClassified(c, ClassLabels(c).length);
  if (c.opset() < 3) return;
  CheckTreesByIds(c, "class");
  c.RequireStrictly(c.Input(0).rank() == -1 || c.Input(0).rank() == 2, {"X must have rank 2"});
}

void TreeEnsembleRegressor(RuleContext& c) {
  c.SetShape(0, {Rows(c.Input(0)), c.Int("n_targets", 1)});
  if (c.opset() < 3) return;
  CheckTreesByIds(c, "target");
  c.RequireStrictly(c.Input(0).rank() == -1 || c.Input(0).rank() == 2, {"X must have rank 2"});
}

void TreeEnsemble(RuleContext& c) {
  c.RequireStrictly(c.Input(0).rank() == -1 || c.Input(0).rank() == 2, {"X must have rank 2"});
  const int32_t type = c.Input(0).element_type;
  for (const char* name : {"nodes_splits", "leaf_weights", "membership_values"}) {
    const AttributeProto* reals = c.Attribute(name);
    c.RequireStrictly(reals == nullptr || type == 0 || reals->t().data_type() == type,
                      {name, " does not have the type of the input"});
  }
  const int32_t modes = ColumnOf(c, "nodes_modes").type;
  c.Require(modes == 0 || modes == tensors::kUint8, {"nodes_modes must be of uint8"});
  CheckOneLength(c, {"nodes_splits", "nodes_featureids", "nodes_hitrates", "nodes_modes",
                     "nodes_truenodeids", "nodes_falsenodeids", "nodes_trueleafs",
                     "nodes_falseleafs", "nodes_missing_value_tracks_true"});
  CheckOneLength(c, {"leaf_targetids", "leaf_weights"});
  c.SetShape(0, {Rows(c.Input(0)), c.Int("n_targets", 1)});
}

void ArrayFeatureExtractor(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr || x->empty()) return;
  const Size count = c.Shape(1) != nullptr ? Product(*c.Shape(1)) : Size();
  c.SetShape(0, Joined(x->size() == 1 ? Sizes{1} : Part(*x, 0, x->size() - 1), {count}));
}

void FeatureVectorizer(RuleContext& c) {
  const Sizes widths = SizesOf(c.Ints("inputdimensions"));
  c.SetShape(0, {c.Input(0).rank() > 1 ? c.Input(0).size(0) : Rows(c.Input(0)),
                 std::accumulate(widths.begin(), widths.end(), Size(0))});
}

void CastMap(RuleContext& c) {
  const std::string_view to = c.String("cast_to", "TO_FLOAT");
  if (to == "TO_FLOAT") c.SetElementType(0, tensors::kFloat);
  if (to == "TO_INT64") c.SetElementType(0, tensors::kInt64);
  if (to == "TO_STRING") c.SetElementType(0, tensors::kString);
  c.SetShape(0, {1, c.String("map_form") == "SPARSE" ? Size(c.Int("max_map", 1)) : Size()});
}

void DictVectorizer(RuleContext& c) {
  c.SetElementType(0, c.Input(0).Item().element_type);
  const bool has_text_keys = c.Input(0).element_type == tensors::kString;
  if (c.Input(0).element_type == 0) return c.SetShape(0, {1, {}});
  c.SetShape(0, {1, ColumnOf(c, has_text_keys ? "string_vocabulary" : "int64_vocabulary").length});
}

void ZipMap(RuleContext& c) {
  const int rank = c.Input(0).rank();
  c.Output(0) =
      Type::Sequence(Type::Map(ClassLabels(c).type, Type::Tensor(tensors::kFloat, Sizes())));
  c.Require(rank != 0 && rank <= 2, {"the input must be a vector or a matrix"});
  c.Output(0).length = Rows(c.Input(0));
}

// Strings become integers, and integers strings.
void MapBothWays(RuleContext& c) {
  const int32_t from = c.Input(0).element_type;
  if (from == tensors::kString) c.SetElementType(0, tensors::kInt64);
  if (from == tensors::kInt64) c.SetElementType(0, tensors::kString);
  c.CopyShape(0, 0);
}

void CategoryMapper(RuleContext& c) {
  MapBothWays(c);
  c.Require(c.Has("cats_int64s") && c.Has("cats_strings"), {"needs cats_int64s and cats_strings"});
  c.Merge(ColumnOf(c, "cats_int64s").length, ColumnOf(c, "cats_strings").length,
          "the number of categories");
}

void LabelEncoder(RuleContext& c) {
  if (c.opset() < 2) return MapBothWays(c);
  const std::initializer_list<std::string_view> key_names = {"keys_tensor", "keys_strings",
                                                             "keys_int64s", "keys_floats"};
  const std::initializer_list<std::string_view> value_names = {"values_tensor", "values_strings",
                                                               "values_int64s", "values_floats"};
  const Column keys = OneColumnOf(c, key_names);
  const Column values = OneColumnOf(c, value_names);
  c.SetElementType(0, values.type);
  c.CopyShape(0, 0);
  c.Require(CountGiven(c, key_names) == 1 && CountGiven(c, value_names) == 1,
            {"needs one list of keys and one of values"});
  c.Require(!TypesConflict(Type::Tensor(keys.type), c.Input(0)),
            {"the keys are of ", tensors::NameOf(keys.type)});
  const Wording message = {"there are ", keys.length.number(), " keys for ", values.length.number(),
                           " values"};
  const bool fits = !Clash(keys.length, values.length);
  c.opset() < 4 ? c.RequireToRun(fits, message) : c.Require(fits, message);
  if (const AttributeProto* fallback = c.Attribute("default_tensor")) {
    const Type type = TypeOfTensor(fallback->t());
    c.RequireStrictly(
        type.element_type == 0 || (type.element_type == values.type && type.shape == Sizes{1}),
        {"default_tensor must be a vector of one value"});
  }
}

void OneHotEncoder(RuleContext& c) {
  c.Require(c.Has("cats_int64s") != c.Has("cats_strings"),
            {"needs either cats_int64s or cats_strings"});
  const Size categories = OneColumnOf(c, {"cats_int64s", "cats_strings"}).length;
  if (c.Shape(0) != nullptr) c.SetShape(0, Joined(*c.Shape(0), {categories}));
}

}  // namespace

void AddMlRules(RuleSet rules) {
  const RuleSet ml = rules.In("ai.onnx.ml");
  ml.Add("Binarizer Imputer Normalizer Scaler", SameAsInput);
  ml.Add("ArrayFeatureExtractor", ArrayFeatureExtractor);
  ml.Add("CastMap", CastMap);
  ml.Add("CategoryMapper", CategoryMapper);
  ml.Add("DictVectorizer", DictVectorizer);
  ml.Add("FeatureVectorizer", FeatureVectorizer);
  ml.Add("LabelEncoder", LabelEncoder);
  ml.Add("LinearClassifier", LinearClassifier);
  ml.Add("LinearRegressor", [](RuleContext& c) {
    c.SetShape(0, {Rows(c.Input(0)), c.Int("targets", 1)});
  });
  ml.Add("OneHotEncoder", OneHotEncoder);
  ml.Add("SVMClassifier", SVMClassifier);
  ml.Add("SVMRegressor", [](RuleContext& c) { c.SetShape(0, {Rows(c.Input(0)), 1}); });
  ml.Add("TreeEnsemble", TreeEnsemble);
  ml.Add("TreeEnsembleClassifier", TreeEnsembleClassifier);
  ml.Add("TreeEnsembleRegressor", TreeEnsembleRegressor);
  ml.Add("ZipMap", ZipMap);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
