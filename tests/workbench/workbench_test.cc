// What the analysis and workbench libraries give a program, beyond what the command shows.
#include <gtest/gtest.h>

#include <random>

#include "onnxlight/analysis/diff.h"
#include "onnxlight/analysis/draw.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/compare.h"
#include "onnxlight/workbench/inputs.h"
#include "onnxlight/workbench/runnable.h"
#include "onnxlight/workbench/test_case.h"
#include "onnxlight/workbench/timing.h"
#include "onnxlight/workbench/value_file.h"
#include "tests/support/files.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;

std::string PathOf(const std::string& name) { return MODELS "/" + name + "/model.onnx"; }

TEST(Workbench, ErrorsHaveTypes) {
  const test::TempDir folder;
  RuntimeContext rt;
  test::WriteFile(folder / "empty.textproto", "ir_version: 10");
  EXPECT_THROW(ReadModelFile(folder / "empty.textproto"), utils::BadModelError);
  EXPECT_THROW(ReadValue(folder / "empty.textproto"), utils::BadInputError);
  EXPECT_THROW(FindTestCases(folder.path()), utils::BadInputError);

  ModelProto model = ReadModelFile(PathOf("resnet"));
  analysis::DrawOptions nothing;
  nothing.match = "nowhere";
  EXPECT_THROW(analysis::DrawModel(model, nothing), utils::BadInputError);
  NamedValues inputs;
  EXPECT_THROW(AddRandomInputs(RuntimeSession(model), {{"nowhere", 1}}, rt, inputs),
               utils::BadInputError);

  model.mutable_graph()->mutable_node(1)->set_domain("example");
  OperatorSetIdProto& opset = *model.add_opset_import();
  opset.set_domain("example");
  opset.set_version(1);
  SaveModel(model, folder / "custom.onnx");
  EXPECT_THROW(OpenSession(folder / "custom.onnx", rt), utils::UnsupportedError);
  EXPECT_ERROR(OpenSession(folder / "custom.onnx", rt), "custom.onnx: ");
  EXPECT_TRUE(analysis::CheckModel(model).ok());
  EXPECT_FALSE(CheckRunnable(model).ok());
}

TEST(Workbench, AValueComesBackFromItsFile) {
  const test::TempDir folder;
  const Tensor tensor = Tensor::Of<float>({2}, {1, 2});
  const Value value = ReadValue(WriteValue(tensor, folder / "x"));
  EXPECT_EQ(folder.Names(), "x.npy");
  EXPECT_EQ(DescribeDifference(value, tensor), "");
  EXPECT_EQ(DescribeDifference(value, Tensor::Of<float>({2}, {1, 3})),
            "1 of 2 values differ; number 1 is 2, not 3");
}

TEST(Workbench, AProfileThatFailsLeavesNoProfiler) {
  RuntimeContext rt;
  const RuntimeSession session = OpenSession(PathOf("local_functions"), rt, {.reference = true});
  EXPECT_THROW(ProfileRuns(session, {}, rt), utils::BadInputError);
  NamedValues inputs;
  AddRandomInputs(session, {}, rt, inputs);
  EXPECT_EQ(TimeRuns(session, inputs, rt, 2).runs, 2);
}

TEST(Analysis, TheCheckerNeedsNoPayloads) {
  const test::TempDir folder;
  SaveModel(ReadModelFile(PathOf("resnet")), folder / "m.onnx", {}, "data");
  ParseOptions options;
  options.skip_raw_data = true;
  options.load_external_data = false;
  for (const std::string& path : {PathOf("resnet"), (folder / "m.onnx").string()}) {
    ModelProto model = LoadModel(path, options);
    EXPECT_TRUE(analysis::CheckModel(model, {.strict = true}).faults.empty());
    model.mutable_graph()->mutable_initializer(0)->add_dims(2);
    EXPECT_FALSE(analysis::CheckModel(model).ok());
  }
}

// Above all for the sanitizers: whatever parses gets an answer, and no exception.
TEST(Analysis, TakesModelsWithChangedBytes) {
  std::mt19937 random(14);
  int refused = 0;
  int accepted = 0;
  for (const char* name : {"local_functions", "scripted_loop_if"}) {
    const ModelProto original = LoadModel(PathOf(name));
    const std::string bytes = original.SerializeAsString();
    for (int round = 0; round < 150; ++round) {
      std::string changed = bytes;
      for (int i = 0; i < 3; ++i) {
        const int bit = 1 << random() % 5;
        char& byte = changed[random() % changed.size()];
        byte = static_cast<char>(byte ^ bit);
      }
      ModelProto model;
      if (!model.ParseFromString(changed)) continue;
      ++(analysis::CheckModel(model).ok() ? accepted : refused);
      EXPECT_FALSE(analysis::DrawModel(model).dot.empty());
      EXPECT_EQ(analysis::DiffModels(original, model).count == 0, original == model);
    }
  }
  EXPECT_GT(refused, 20);
  EXPECT_GT(accepted, 5);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::workbench
