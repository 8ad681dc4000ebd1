#include <random>

#include "tests/ir/invariants.h"

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

using test::FromText;
using test::Outline;

Model Decode(const std::string& graph) {
  return decode_model(
      FromText("ir_version: 10 opset_import { version: 21 } graph {" + graph + "}"));
}

// y = Neg(Relu(x))
const char* const kChain = R"(
  input { name: "x" } output { name: "y" type { tensor_type { elem_type: 1 } } }
  node { op_type: "Relu" input: "x" output: "t" } node { op_type: "Neg" input: "t" output: "y" })";

// The oddities that a file may have, all at once.
const char* const kOddModel = R"(
  ir_version: 11 producer_name: "" domain: "d" model_version: 0 doc_string: "notes"
  metadata_props { key: "k" value: "1" } metadata_props { key: "k" }
  opset_import { version: 21 } opset_import { domain: "local" version: 1 }
  configuration { name: "two" num_devices: 2 }
  graph {
    name: "" doc_string: "g" metadata_props { key: "a" }
    input { name: "w" doc_string: "has a default" }
    input { name: "x" type { tensor_type { elem_type: 1 shape {
      dim { dim_param: "n" denotation: "DATA_BATCH" } dim {} dim { dim_value: -1 } dim { dim_param: "" } } } } }
    initializer { name: "text" data_type: 8 dims: 1 string_data: "\377\000" }
    initializer { name: "w" data_type: 1 float_data: 2 doc_string: "w" }
    initializer { name: "scale" data_type: 1 float_data: 2 }
    sparse_initializer { values { name: "sparse" data_type: 1 dims: 0 } dims: 4 }
    node { op_type: "Late" domain: "unimported" input: "b" output: "c" }
    node { op_type: "F" domain: "local" overload: "o" name: "" doc_string: "n"
           input: ["x", "", "w", ""] output: ["", "b", ""] metadata_props { key: "m" }
           attribute { name: "z" i: 0 } attribute { name: "a" type: FLOATS } attribute { name: "z" s: "" }
           device_configurations { sharding_spec { tensor_name: "b" } } }
    node { op_type: "Many" output: "m" attribute { name: "all" type: GRAPHS
      graphs { input { name: "x" } output { name: "x" } output { name: "b" } value_info { name: "c" } }
      graphs { node { op_type: "Neg" input: "c" output: "c" } output { name: "c" } } } }
    output { name: "c" doc_string: "first" } output { name: "c" doc_string: "second" }
    output { name: "x" } output { name: "text" }
    value_info { name: "stray" } value_info { name: "m" doc_string: "1" } value_info { name: "x" }
    value_info { name: "m" doc_string: "2" } value_info { name: "b" } value_info {}
    quantization_annotation { tensor_name: "c" quant_parameter_tensor_names { key: "S" value: "scale" } }
  }
  functions { name: "F" domain: "local" overload: "o" input: ["p", "q", "r", "s"] output: ["p", "u", "u"]
    attribute: "a" attribute_proto { name: "z" i: 3 } opset_import { version: 21 }
    node { op_type: "Elu" input: "p" output: "u" attribute { name: "alpha" ref_attr_name: "a" } }
    value_info { name: "u" } value_info { name: "p" doc_string: "p" } }
  training_info { algorithm { node { op_type: "Neg" input: "w" output: "next" } }
                  update_binding { key: "w" value: "next" } })";

TEST(RoundTrip, KeepsEveryByte) {
  ModelProto proto = FromText(kOddModel);
  GraphProto& graph = *proto.mutable_graph();
  for (Message* part : std::initializer_list<Message*>{
           &proto, &graph, graph.mutable_node(1), graph.mutable_node(1)->mutable_attribute(0),
           graph.mutable_input(0), graph.mutable_output(1), graph.mutable_value_info(1),
           graph.mutable_initializer(0), proto.mutable_functions(0),
           proto.mutable_opset_import(0)}) {
    *part->mutable_unknown_fields() = "\xa0\x06\x07";
  }
  Model model = decode_model(proto.SerializeAsString());
  test::ExpectInvariants(model.graph());
  EXPECT_EQ(encode_model_proto(model).DebugString(), proto.DebugString());
  EXPECT_EQ(encode_model(model), proto.SerializeAsString());
  EXPECT_EQ(encode_model_proto(std::move(model)), proto);
}

TEST(RoundTrip, SharesWeightsAndWritesExternalData) {
  const test::TempDir dir;
  ModelProto proto = test::ModelWith({5000, 7000});
  proto.mutable_graph()->clear_node();
  const Model model = decode_model(proto);
  const char* bytes = test::Weight(proto, 0).raw_data().data();
  EXPECT_EQ(model.graph().GetValue("w0")->constant()->raw_data().data(), bytes);
  EXPECT_EQ(test::Weight(encode_model_proto(model), 0).raw_data().data(), bytes);
  EXPECT_FALSE(write_model(model, dir / "m.onnx", SAVING(o.max_serialized_size_bytes = 100)));
  ASSERT_TRUE(write_model(model, dir / "m.onnx", {}, "m.data"));
  EXPECT_EQ(dir.Names(), "m.data m.onnx");

  const Model loaded = load_model(dir / "m.onnx");
  EXPECT_TRUE(loaded.graph().GetValue("w1")->constant()->raw_data().is_borrowed());
  EXPECT_EQ(encode_model(loaded), encode_model(model));
  const Model unloaded = load_model(dir / "m.onnx", PARSING(o.load_external_data = false));
  EXPECT_EQ(unloaded.graph().GetValue("w1")->constant(), nullptr);
  const test::TempDir other;
  write_model(unloaded, other / "m.onnx");
  EXPECT_EQ(other.Snapshot(), dir.Snapshot());
}

TEST(Decoder, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(node { op_type: "Neg" name: "n" input: "x" })",
       R"(node "n" (Neg) reads "x", which nothing)"},
      {R"(output { name: "y" })", R"(nothing defines the output "y")"},
      {R"(input { name: "x" } input { name: "x" })", R"("x" is defined twice)"},
      {R"(input { name: "x" } node { output: "x" })", R"("x" is defined twice)"},
      {R"(initializer { name: "w" } initializer { name: "w" })", R"("w" is defined twice)"},
      {R"(initializer { name: "w" } initializer {})", "initializer 1 has no name"},
      {R"(node { input: "b" output: "a" } node { input: "a" output: "b" })", R"(cycle: value "a")"},
      {R"(node { output: "a" attribute { g { output { name: "a" } } } })", R"(cycle: value "a")"},
      {R"(node { op_type: "If" output: "y" attribute { name: "b" g { node { input: "\033" } } } })",
       R"("b" of the If node that makes "y": the  node reads "\x1b")"},
  };
  for (const auto& one : cases) {
    EXPECT_ERROR(Decode(one.first), one.second);
    EXPECT_THROW(Decode(one.first), utils::BadModelError) << one.first;
  }
  EXPECT_ERROR(decode_model(ModelProto()), "no graph");
  const test::TempDir dir;
  FromText(R"(graph { output { name: "y" } })").SerializeToFile(dir / "bad.onnx");
  EXPECT_ERROR(load_model(dir / "bad.onnx"), R"(bad.onnx: nothing defines the output "y")");
  EXPECT_THROW(load_model(dir / "bad.onnx"), utils::BadModelError);
}

TEST(Build, AModelFromNothing) {
  Model model(21);
  Graph& graph = model.graph();
  Value* x = graph.AddInput("x", TensorProto::FLOAT, {"n", 2, {}});
  Value* w = graph.AddInitializer(tensors::MakeTensor<float>("x", {2}, {1, 2}));
  Node* node = graph.AddNode(
      "Op", {x, nullptr, w},
      {{"i", 1}, {"f", 0.5}, {"s", "text"}, {"is", {1, 0}}, {"fs", {1.5}}, {"ss", {"a", "b"}}});
  graph.AddOutput(node->output(), "y", TensorProto::FLOAT, {"n"});

  const Model back = decode_model(encode_model(model));
  EXPECT_EQ(back.metadata().ir_version, DEFAULT_IR_VERSION);
  EXPECT_EQ(Outline(back), "y=Op(x,,x_1) >y");
  const Node& op = *back.graph().first_node();
  EXPECT_EQ(op.Int("i", 7), 1);
  EXPECT_EQ(op.Int("absent", 7), 7);
  EXPECT_EQ(op.Float("f", 0), 0.5F);
  EXPECT_EQ(op.String("s"), "text");
  EXPECT_EQ(op.Ints("is"), (std::vector<int64_t>{1, 0}));
  EXPECT_EQ(op.Floats("fs"), std::vector{1.5F});
  EXPECT_EQ(op.attribute("ss")->proto().strings(1), "b");
  EXPECT_ERROR(op.Int("f", 0), R"(attribute "f" is FLOAT, not INT)");
  const Shape in = op.input(0)->shape().value_or(Shape());
  EXPECT_EQ(in, (Shape{"n", 2, {}}));
  EXPECT_EQ(in[0].symbol(), op.output()->shape().value_or(Shape(1))[0].symbol());
  EXPECT_NE(in[0], Dim("m"));
}

TEST(Build, AStringAttributeHoldsAnyBytes) {
  std::string blob;
  for (int i = 0; i < 256; ++i) blob += static_cast<char>(i);
  Model model(21);
  model.graph().AddNode("Op", {}, {{"blob", blob}});
  EXPECT_EQ(decode_model(encode_model(model)).graph().first_node()->String("blob"), blob);
}

TEST(Build, FunctionsAndOldVersions) {
  Model model(9);
  model.metadata().ir_version = 3;
  Graph& body = model.AddFunction("Twice", "local").body();
  Value* p = body.AddInput("p");
  body.AddOutput(
      body.Apply("Mul", {p, body.AddInitializer(tensors::MakeTensor<float>("two", {}, {2}))}));
  EXPECT_EQ(encode_model_proto(model).ir_version(), 3);
  model.graph().Apply({"Twice", "local"}, {model.graph().AddInitializer(TensorProto())});
  const ModelProto proto = encode_model_proto(model);
  EXPECT_EQ(proto.ir_version(), 4);
  EXPECT_EQ(proto.functions(0).node(0).op_type(), "Constant");
  EXPECT_EQ(proto.functions(0).node(1).input(1), "two");
  model.graph().Apply({"Gelu", "vendor"}, {});
  EXPECT_ERROR(encode_model(model), R"(domain "vendor", for which no opset)");
}

TEST(Edit, ReplacementKeepsTheNamesOfOutputs) {
  Model model = Decode(kChain);
  Graph& graph = model.graph();
  Value* y = graph.GetValue("y");
  graph.ReplaceAllUses(y, graph.Apply("Abs", {y}));
  EXPECT_EQ(Outline(model), "t=Relu(x) y_1=Neg(t) y=Abs(y_1) >y");
  EXPECT_EQ(graph.outputs()[0]->data_type(), TensorProto::FLOAT);
  y = graph.outputs()[0];
  graph.ReplaceAllUses(y, graph.GetValue("x"));
  graph.RemoveIfUnused(y);
  EXPECT_EQ(Outline(model), "y=Identity(x) >y");
}

TEST(Edit, APatternIsReplacedFromItsLastNode) {
  Model model = Decode(kChain);
  Graph& graph = model.graph();
  Node* neg = graph.GetValue("t")->sole_user("Neg");
  Node* relu = neg->input(0)->producer("Relu", "ai.onnx");
  EXPECT_EQ(neg->input(0)->producer("Relu", "vendor"), nullptr);
  graph.ReplaceNode(neg, "Fused", relu->inputs());
  EXPECT_EQ(Outline(model), "y=Fused(x) >y");
  EXPECT_TRUE(relu->is_removed() && neg->is_removed());
}

TEST(Edit, WhatWouldBreakTheGraphIsRefused) {
  Model model = Decode(kChain);
  Graph& graph = model.graph();
  Value* t = graph.GetValue("t");
  Model other = Decode(kChain);
  EXPECT_ERROR(graph.Remove(t->producer()), R"("t" is read by the Neg node)");
  EXPECT_ERROR(graph.Remove(graph.last_node()), R"("y" is an output)");
  EXPECT_ERROR(graph.Remove(graph.GetValue("x")), "still in use");
  EXPECT_ERROR(t->set_name("x"), "another value has that name");
  EXPECT_ERROR(graph.AddInput("t"), R"("t" is defined twice)");
  EXPECT_ERROR(graph.Apply("Neg", {other.graph().GetValue("x")}),
               R"("x" belongs to another graph)");
  Value* gone = graph.Apply("Abs", {t});
  graph.RemoveIfUnused(gone);
  EXPECT_ERROR(graph.Apply("Neg", {gone}), R"("Abs" has been removed)");
  EXPECT_EQ(encode_model(model), encode_model(other));

  Node* relu = t->producer();
  relu->SetInput(0, graph.GetValue("y"));
  EXPECT_ERROR(encode_model(model), "cycle");
  relu->SetOutput(0, nullptr);
  EXPECT_ERROR(encode_model(model), R"(reads "t", which nothing defines)");
}

TEST(Edit, PinnedAndOverridableValuesAreNotConstant) {
  Model model = decode_model(FromText(kOddModel));
  Graph& graph = model.graph();
  EXPECT_NE(graph.GetValue("text")->constant(), nullptr);
  EXPECT_EQ(graph.GetValue("scale")->constant(), nullptr);
  EXPECT_ERROR(graph.GetValue("b")->set_name("other"), "pinned");
  graph.RemoveIfUnused(graph.GetValue("scale"));
  EXPECT_NE(graph.FindValue("scale"), nullptr);
  EXPECT_NE(graph.FreshName("stray"), "stray");
  EXPECT_NE(graph.FreshName("next"), "next");

  Model plain =
      Decode(R"(input { name: "w" } initializer { name: "w" data_type: 1 float_data: 1 })");
  Value* w = plain.graph().GetValue("w");
  EXPECT_EQ(w->constant(), nullptr);
  plain.graph().FreezeInputs({w});
  EXPECT_EQ(w->constant(), w->initializer());
}

TEST(Edit, ANewTypeReachesEveryDeclaration) {
  Model model = decode_model(FromText(kOddModel));
  model.graph().GetValue("c")->set_type(TensorType(TensorProto::INT8));
  model.graph().GetValue("text")->set_name("words");
  const ModelProto proto = encode_model_proto(std::move(model));
  EXPECT_EQ(proto.graph().output(0).type(), TensorType(TensorProto::INT8));
  EXPECT_EQ(proto.graph().output(1).type(), TensorType(TensorProto::INT8));
  EXPECT_EQ(proto.graph().output(1).doc_string(), "second");
  EXPECT_EQ(proto.graph().output(3).name(), "words");
  EXPECT_EQ(proto.graph().initializer(0).name(), "words");
}

TEST(Subgraphs, CapturesCountAsUsesAndNeverGetHidden) {
  Model model = Decode(kChain);
  Graph& graph = model.graph();
  Value* t = graph.GetValue("t");
  Node* loop = graph.InsertNode(graph.first_node(), "Loop", {});
  Graph& body = loop->AddSubgraph("body");
  Value* inner = body.AddInput("t");
  body.AddOutput(body.Apply("Add", {inner, t}));
  EXPECT_EQ(loop->captures(), std::vector{t});
  EXPECT_EQ(t->sole_user(), nullptr);
  EXPECT_ERROR(graph.Apply("Neg", {inner}), "another graph");
  EXPECT_EQ(Outline(model), "t=Relu(x) Loop=Loop(){Add=Add(t_inner1,t) >Add} y=Neg(t) >y");

  Node* twin = graph.AddNode("Loop", {}, loop->attributes());
  EXPECT_NE(twin->subgraph("body"), &body);
  EXPECT_EQ(t->uses().size(), 3U);
  graph.Remove(loop);
  twin->RemoveAttribute("body");
  EXPECT_EQ(t->sole_user(), graph.GetValue("y")->producer());
  EXPECT_TRUE(inner->is_removed());
}

TEST(Order, ALongChainNeedsNoDeepStack) {
  Model model(21);
  Graph& graph = model.graph();
  Value* value = graph.AddInput("x");
  for (int i = 0; i < 100'000; ++i)
    value = graph.InsertNode(graph.first_node(), "Neg", {value})->output();
  graph.SortTopologically();
  EXPECT_EQ(graph.last_node(), value->producer());
  graph.RemoveIfUnused(value);
  EXPECT_EQ(graph.node_count(), 0U);
}

// What a value computes, whatever the names and the order.
size_t Meaning(const Value* value, std::map<const Value*, size_t>& known) {
  if (value == nullptr) return 1;
  if (known.contains(value)) return known[value];
  const Node* node = value->producer();
  const std::hash<std::string> hash;
  size_t meaning = value->is_input() ? 2 : 3;
  if (node != nullptr) {
    meaning = hash(node->op_type()) + value->output_index();
    for (const Value* input : node->inputs()) meaning = meaning * 31 + Meaning(input, known);
    for (const Graph* graph : node->subgraphs()) {
      for (const Value* output : graph->outputs()) meaning = meaning * 37 + Meaning(output, known);
    }
  } else if (value->initializer() != nullptr) {
    meaning = hash(value->initializer()->raw_data());
  }
  return known[value] = meaning;
}

std::vector<size_t> Meanings(const Model& model) {
  std::map<const Value*, size_t> known;
  std::vector<size_t> meanings;
  for (const Value* output : model.graph().outputs()) meanings.push_back(Meaning(output, known));
  return meanings;
}

class RandomEditor {
 public:
  RandomEditor(Model& model, unsigned seed) : model_(model), random_(seed) {}

  // No edit makes a cycle: a node only gets values that are defined before it.
  void Edit() {
    model_.graph().SortTopologically();
    Graph& graph = *Pick(model_.graph().graphs());
    std::vector<Node*> positions(graph.nodes().begin(), graph.nodes().end());
    positions.push_back(nullptr);
    Node* node = Pick(positions);
    const std::vector<Value*> earlier = Before(graph, node);
    Value* value = Pick(earlier);
    const std::string op = "Op" + std::to_string(random_() % 50);
    const size_t kind = random_() % 12;
    if (node == nullptr || kind < 3) {
      Node* added =
          graph.InsertNode(node, op, {value, nullptr, Pick(earlier)}, {}, 1 + random_() % 2);
      if (kind % 2 == 0) graph.AddOutput(added->output());
    } else if (kind == 3) {
      node->SetInput(random_() % 4, value);
    } else if (kind == 4 && node->output() != nullptr) {
      graph.ReplaceAllUses(node->output(), value);
    } else if (kind == 5) {
      graph.RemoveIfUnused(node->output());
    } else if (kind == 6) {
      graph.ReplaceNode(node, op, {value});
    } else if (kind == 7) {
      node->AddSubgraph("g" + std::to_string(random_() % 2)).AddOutput(value);
    } else if (kind == 8 && node->output() != nullptr) {
      graph.MakeInitializer(node->output(),
                            test::ByteTensor("", 4, static_cast<unsigned>(random_())));
    } else if (kind == 9) {
      // Few names, so that inner and outer values often share one.
      const std::string name = "v" + std::to_string(random_() % 4);
      const Value* holder = value->graph().FindValue(name);
      if (holder == nullptr || &holder->graph() != &value->graph()) value->set_name(name);
    } else if (kind == 10) {
      ValueMap values;
      CopyNodes({node}, graph, node, values);
    } else {
      graph.MoveNode(node, Pick(positions));
    }
  }

 private:
  template <class T>
  T Pick(const std::vector<T>& items) {
    return items[random_() % items.size()];
  }

  static std::vector<Value*> Before(const Graph& graph, const Node* position) {
    std::vector<Value*> values =
        graph.parent() != nullptr ? Before(*graph.parent(), graph.owner()) : graph.inputs();
    for (Value* value : graph.initializers()) values.push_back(value);
    for (const Node* node = graph.first_node(); node != position; node = node->next()) {
      std::ranges::copy_if(node->outputs(), std::back_inserter(values),
                           [](Value* v) { return v != nullptr; });
    }
    return values;
  }

  Model& model_;
  std::mt19937 random_;
};

TEST(Edit, RandomEditsKeepTheInvariants) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Model model = Decode(kChain);
    RandomEditor editor(model, seed);
    for (int step = 0; step < 100; ++step) {
      editor.Edit();
      ASSERT_NO_FATAL_FAILURE(test::ExpectInvariants(model.graph()));
      if (step % 10 != 9) continue;
      const std::string bytes = encode_model(model);
      const Model back = decode_model(bytes);
      ASSERT_EQ(Meanings(back), Meanings(model));
      ASSERT_EQ(encode_model(back), bytes);
      const NodeRange nodes = back.graph().nodes();
      ASSERT_TRUE(std::ranges::equal(nodes, back.graph().TopologicalOrder()));
    }
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::ir
