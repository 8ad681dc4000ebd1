// Our classes, each with libprotobuf's class of the same message.
#pragma once

#include <google/protobuf/descriptor.pb.h>
#include <gtest/gtest.h>

#include "kinds3.onnxlight.h"
#include "kinds3.pb.h"
#include "onnx-data.pb.h"
#include "onnxlight/onnx.h"
#include "uses_descriptor.onnxlight.h"

#ifdef HAS_EDITIONS
#include "editions.onnxlight.h"
#include "editions.pb.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::test {

struct SchemaPair {
  const char* name;
  const Message* ours;
  const google::protobuf::Message* theirs;
};

inline auto AllSchemaPairs() {
  return testing::ValuesIn(std::vector<SchemaPair>{
      {"Model", &ModelProto::default_instance(), &onnx::ModelProto::default_instance()},
      {"Tensor", &TensorProto::default_instance(), &onnx::TensorProto::default_instance()},
      {"Sequence", &SequenceProto::default_instance(), &onnx::SequenceProto::default_instance()},
      {"Proto2", &light::All::default_instance(), &kinds::two::All::default_instance()},
      {"Proto3", &light::Modern::default_instance(), &kinds::three::Modern::default_instance()},
      {"Descriptor", &pb::FileDescriptorProto::default_instance(),
       &google::protobuf::FileDescriptorProto::default_instance()},
#ifdef HAS_EDITIONS
      {"Editions", &light::Featured::default_instance(),
       &kinds::editions::Featured::default_instance()},
#endif
  });
}

inline std::string NameOfPair(const testing::TestParamInfo<SchemaPair>& info) {
  return info.param.name;
}

// libprotobuf reports each malformed string on standard error.
class WithSchemaPair : public testing::TestWithParam<SchemaPair> {
 protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override { testing::internal::GetCapturedStderr(); }

  static std::unique_ptr<Message> NewOurs() {
    return std::unique_ptr<Message>(GetParam().ours->New());
  }
  static auto NewTheirs() {
    return std::unique_ptr<google::protobuf::Message>(GetParam().theirs->New());
  }
  static const google::protobuf::Descriptor& Type() { return *GetParam().theirs->GetDescriptor(); }
};

}  // namespace ONNX_LIGHT_NAMESPACE::test
