#include <gtest/gtest.h>

#include <type_traits>

#include "tests/weights/engine_folder.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

namespace fs = test::fs;
using core::runtime::RuntimeContext;
using core::runtime::RuntimeSession;
using core::runtime::Tensor;
using Dims = std::vector<int64_t>;
using enum tensors::DataType;

static_assert(!std::is_copy_constructible_v<ExternalWeightManager> &&
              !std::is_copy_assignable_v<ExternalWeightManager> &&
              std::is_nothrow_move_constructible_v<ExternalWeightManager> &&
              std::is_nothrow_move_assignable_v<ExternalWeightManager>);

class Manager : public testing::Test {
 protected:
  Manager() {
    dir_.Save("w.safetensors", AdderWeights());
    dir_.List(R"({"file": "w.safetensors", "kind": "base", "tensors": ["b", "a"]})");
  }

  std::string NamesFrom(const std::string& entries) const {
    dir_.List(entries);
    std::string names;
    const ExternalWeightManager manager = dir_.Load();
    for (const ExternalWeight& weight : manager.weights()) names += weight.name;
    return names;
  }

  EngineFolder dir_;
  Engine engine_{{{"a", kFloat, Dims{kDynamic, 2}}, {"b", kFloat, Dims{2}}, {"x", kBool, {}}}};
};

TEST_F(Manager, OnlyOneOrderOfCallsWorks) {
  for (int calls = 0; calls < 3 * 3 * 3 * 3 * 3; ++calls) {
    ExternalWeightManager manager;
    TensorMap map;
    const std::function<void()> steps[] = {[&] { manager.load(dir_.path(), dir_.config()); },
                                           [&] { manager.validateAgainstEngine(engine_, "e"); },
                                           [&] { manager.registerTensorMapEntries(map); }};
    int next = 0;
    for (int rest = calls, i = 0; i < 5; ++i, rest /= 3) {
      const int step = rest % 3;
      const char* outcome = step == next ? "no error" : step < next ? "already" : "called before";
      EXPECT_ERROR(steps[step](), outcome);
      next += step == next ? 1 : 0;
      EXPECT_EQ(manager.size(), next > 0 ? 2U : 0U);
      EXPECT_EQ(map.size(), next > 2 ? 2U : 0U);
    }
  }
  EXPECT_THROW(ExternalWeightManager().validateAgainstEngine(engine_, ""), std::runtime_error);
}

TEST_F(Manager, ReportsEveryMismatchAtOnce) {
  std::vector<TensorProto> all;
  for (const char* name : {"absent", "both", "dim", "list", "open", "rank", "type"}) {
    all.push_back(Noise(name, 3));
  }
  dir_.Save("w.safetensors", all);
  dir_.List(R"({"file": "w.safetensors"})");
  ExternalWeightManager manager = dir_.Load();
  const Engine wrong({{"both", kBool, Dims{}},
                      {"dim", kUint8, Dims{0}},
                      {"list", kUndefined, {}, false},
                      {"open", kUndefined, {}},
                      {"rank", kUint8, Dims{3, kDynamic}},
                      {"type", kInt8, Dims{kDynamic}}});
  EXPECT_EQ(test::ErrorOf([&] { manager.validateAgainstEngine(wrong, "draft"); }),
            R"(engine "draft": mismatch in 6 of 7 external weights:
  "absent" is not an input of the engine
  "both" has the type uint8, but the engine takes bool; it has the shape [3], but the engine takes []
  "dim" has the shape [3], but the engine takes [0]
  "list" is a tensor, but the input of that name is not
  "rank" has the shape [3], but the engine takes [3,?]
  "type" has the type uint8, but the engine takes int8)");

  TensorMap map;
  EXPECT_ERROR(manager.registerTensorMapEntries(map), "before validateAgainstEngine");
  Engine right({});
  for (const TensorProto& tensor : all) right.list.push_back({tensor.name(), kUint8, Dims{3}});
  manager.validateAgainstEngine(right, "base");
  manager.registerTensorMapEntries(map);
  EXPECT_EQ(map.size(), 7U);
}

TEST_F(Manager, ASessionDescribesItsInputs) {
  ModelProto model = Adder();
  TypeProto optional;
  *optional.mutable_optional_type()->mutable_elem_type() = model.graph().input(1).type();
  TypeProto sequence;
  *sequence.mutable_sequence_type()->mutable_elem_type() = model.graph().input(1).type();
  for (const TypeProto& type : {optional, sequence, TypeProto()}) {
    ValueInfoProto& input = *model.mutable_graph()->add_input();
    input.set_name(std::to_string(model.graph().input_size()));
    *input.mutable_type() = type;
  }
  const RuntimeSession session(model);
  const std::vector<EngineInput> inputs = SessionEngine(session).inputs();
  ASSERT_EQ(inputs.size(), 5U);
  EXPECT_EQ(inputs[0].shape, (Dims{kDynamic, 2}));
  EXPECT_TRUE(inputs[2].takes_tensor && inputs[2].type == kFloat && inputs[2].shape == Dims{2});
  EXPECT_FALSE(inputs[3].takes_tensor);
  EXPECT_TRUE(inputs[4].takes_tensor && inputs[4].type == kUndefined && !inputs[4].shape);
}

TEST_F(Manager, OneSessionRunsSeveralSetsWithNoCopy) {
  const RuntimeSession session(Adder());
  RuntimeContext rt;
  const void* seen = nullptr;
  rt.RegisterCustomKernel("", "Add", [&](const NodeProto&, RuntimeContext& context) {
    seen = context.Input(0).address();
    *context.Output<float>(0, {}) =
        context.Input(0).Values<float>()[0] + context.Input(1).Values<float>()[0];
  });
  TensorMap map = {{"other", Tensor::Of<int>({}, {1})}};
  for (const float first : {1.0F, 5.0F}) {
    dir_.Save("w.safetensors", AdderWeights(first));
    ExternalWeightManager manager = dir_.Load();
    manager.validateAgainstEngine(session, "adder");
    manager.registerTensorMapEntries(map);
    EXPECT_EQ(map.erase("other"), first == 1 ? 1U : 0U);
    EXPECT_EQ(session.Run(map, rt).at("sum").tensor().Values<float>()[0], first + 10);
    EXPECT_EQ(seen, manager.weights()[1].tensor.address());
    EXPECT_EQ(manager.weights()[1].kind, "base");
  }
  EXPECT_EQ(map.at("a").tensor().Values<float>()[0], 5);  // The map outlives the manager.
}

TEST_F(Manager, AMoveKeepsTheAddressesAndTheStep) {
  ExternalWeightManager first = dir_.Load();
  const Tensor* tensor = &first.weights()[0].tensor;
  const void* address = tensor->address();
  ExternalWeightManager second(std::move(first));
  second.validateAgainstEngine(engine_, "e");
  ExternalWeightManager third = dir_.Load();
  third = std::move(second);
  TensorMap map;
  third.registerTensorMapEntries(map);
  EXPECT_EQ(&third.weights()[0].tensor, tensor);
  EXPECT_EQ(map.at("b").tensor().address(), address);
  EXPECT_EQ(first.size(), 0U);  // NOLINT(bugprone-use-after-move)
  first.load(dir_.path(), dir_.config());
  EXPECT_EQ(first.size(), 2U);
}

TEST_F(Manager, TheConfigChoosesTheTensors) {
  SaveOptions options;
  options.max_shard_size = 1;
  fs::create_directory(dir_ / "sub");
  SaveShardedSafetensors(std::vector{Noise("c", 1), Noise("d", 1)},
                         dir_ / "sub/s.safetensors.index.json", options);
  EXPECT_EQ(NamesFrom(R"({"file": "w.safetensors", "tensors": ["b"], "x": {"file": 1}})"), "b");
  EXPECT_EQ(NamesFrom(R"({"file": "w.safetensors", "tensors": []})"), "");
  EXPECT_EQ(NamesFrom(R"({"file": "./w.safetensors", "kind": null, "tensors": null})"), "ab");
  EXPECT_EQ(NamesFrom(R"({"file": "sub/s.safetensors.index.json"}, {"file": "w.safetensors"})"),
            "cdab");
  for (const char* text :
       {"{}", R"({"external_weight_files": null})", R"({"a": {"external_weight_files": 1}})"}) {
    test::WriteFile(dir_.config(), text);
    ExternalWeightManager manager = dir_.Load();
    manager.validateAgainstEngine(Engine({}), "e");
    TensorMap map;
    manager.registerTensorMapEntries(map);
    EXPECT_TRUE(map.empty());
  }
}

TEST_F(Manager, LoadsAConfigSavedOnWindows) {
  dir_.Save("poids é/w.safetensors", AdderWeights());
  test::WriteFile(dir_.config(),
                  "\xEF\xBB\xBF{\r\n\t\"external_weight_files\": [\r\n"
                  R"({"file": ".\\poids é\\w.safetensors", "kind": "k", "tensors": ["a"]})"
                  "\r\n]}\r\n");
  EXPECT_EQ(dir_.Load().weights().at(0).tensor.Describe(), "float[1,2]");
}

TEST_F(Manager, AFailedLoadNamesItsCauseAndChangesNothing) {
  const EngineFolder outside;
  outside.Save("w", AdderWeights());
  fs::create_directory(dir_ / "folder");
  dir_.Save("twin", {Noise("a", 1)});
  test::WriteFile(dir_ / "cut", test::ReadFile(dir_ / "twin").substr(0, 20));
  test::WriteFile(dir_ / "i.json", R"({"weight_map": {"a": "link"}})");
  const std::string good = test::ReadFile(dir_.config());
  ExternalWeightManager manager;
  const auto expect = [&](const char* error) {
    EXPECT_ERROR(manager.load(dir_.path(), dir_.config()), error);
    EXPECT_ERROR(manager.load(dir_.path(), dir_.config()), "config.json: ");
    EXPECT_EQ(manager.size(), 0U);
  };

  const std::pair<std::string, const char*> entries[] = {
      {R"({"file": "w.safetensors", "tensors": ["a", "a"]})", R"("a" is listed twice)"},
      {R"({"file": "w.safetensors"}, {"file": "twin"})", R"("w.safetensors" and for "twin")"},
      {R"({"file": "twin", "tensors": ["y", "a", "z"]})", R"(missing from "twin": "y", "z")"},
      {R"({"file": "w.safetensors"}, {"file": "none"})", "/none is missing"},
      {R"({"file": "sub\twin"})", "a backslash is written as two"},
      {R"({"file": "sub\w"})", "forbidden character after backslash"},
      {R"({"file": "cut"})", "/cut: its header has"},
      {R"({"file": "folder"})", "not a regular file"},
      {R"({"file": "../w"})", "outside"},
      {R"({"file": "folder\\..\\..\\w"})", "outside"},
      {R"({"file": ")" + (outside / "w").string() + "\"}", "is absolute"},
      {R"({"file": "C:\\w"})", "is absolute"},
      {R"({"file": "twin\u0000"})", "NUL"},
      {R"({"file": "twin"}, {"kind": "k"})", R"("external_weight_files"[1] has no "file")"},
      {R"({"file": 1})", R"("external_weight_files"[0]."file" must be a string)"},
      {R"({"file": "twin", "kind": []})", R"("kind" must be a string)"},
      {R"({"file": "twin", "file": "twin"})", R"("file" appears twice)"},
      {R"({"file": "twin", "tensors": "a"})", R"("tensors" must be a list)"},
      {R"({"file": "twin", "tensors": ["a", 1]})", R"("tensors"[1] must be a string)"},
      {R"("twin")", "must be an object"},
  };
  for (const auto& [text, error] : entries) {
    dir_.List(text);
    expect(error);
  }
  if (test::HasLinks()) {
    fs::create_symlink(outside / "w", dir_ / "link");
    fs::create_directory_symlink(outside.path(), dir_ / "linked");
    for (const std::string file : {"link", "linked/w", "i.json"}) {
      dir_.List(R"({"file": ")" + file + "\"}");
      expect("through a symbolic link");
    }
  }
  const std::pair<std::string, const char*> configs[] = {
      {"", "not valid JSON"},
      {"{\n\"a\": }", "line 2, column 6"},
      {"[]", "the JSON must be an object"},
      {std::string("\xFF\xFE{\0}\0", 6), "must be UTF-8, not UTF-16"},
      {R"({"external_weight_files": {}})", "must be a list"},
      {R"({"external_weight_files": [], "external_weight_files": []})", "appears twice"},
  };
  for (const auto& [text, error] : configs) {
    test::WriteFile(dir_.config(), text);
    expect(error);
  }
  fs::resize_file(dir_.config(), 100'000'001);
  expect("pass the limit");
  fs::remove(dir_.config());
  expect("cannot open");

  test::WriteFile(dir_.config(), good);
  EXPECT_ERROR(manager.load(dir_ / "none", dir_.config()), "no such folder");
  manager.load(dir_.path(), dir_.config());
  EXPECT_EQ(manager.size(), 2U);
}

TEST_F(Manager, FollowsTheLinksOfAHubCache) {
  if (!test::HasLinks()) GTEST_SKIP() << "no symbolic links";
  const test::TempDir snapshot;
  fs::create_symlink(dir_ / "w.safetensors", snapshot / "w.safetensors");
  // A config that lies elsewhere does not open its own folder to the engine.
  ExternalWeightManager manager;
  EXPECT_ERROR(manager.load(snapshot.path(), dir_.config()), "through a symbolic link");
  fs::create_symlink(dir_.config(), snapshot / "config.json");
  manager.load(snapshot.path(), snapshot / "config.json");
  EXPECT_EQ(manager.size(), 2U);
}

TEST_F(Manager, ABuildWithoutCudaRefusesAStream) {
  if (BuiltWithCuda()) GTEST_SKIP() << "this build has CUDA";
  EXPECT_ERROR(dir_.Load(reinterpret_cast<cudaStream_t>(&dir_)), "built without CUDA");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights
