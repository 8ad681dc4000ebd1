// Reflection makes descriptors and mirrors behind const calls. TSan runs this.
#include <gtest/gtest.h>

#include <thread>

#include "onnxlight/reflection/reflection.h"
#include "onnxlight/well_known/struct.onnxlight.h"

namespace ONNX_LIGHT_NAMESPACE::test {
namespace {

TEST(Reflection, ThreadsMayReadOneMessage) {
  const utils::Reflection& access = *Message::GetReflection();
  for (int round = 0; round < 20; ++round) {
    pb::Struct object;
    (*object.mutable_fields())["key"].set_bool_value(true);
    object.mutable_unknown_fields()->assign("x\7");
    // Then the readers must first carry these edits over.
    const bool edited = round % 2 == 1;
    if (edited) {
      access.MutableUnknownFields(&object)->AddVarint(15, 8);
      access.MutableRepeatedMessage(&object, pb::Struct::descriptor()->field(0), 0);
    }
    const auto read = [&] {
      const utils::FieldDescriptor* map = object.GetDescriptor()->field(0);
      EXPECT_EQ(access.GetRepeatedMessage(object, map, 0).ByteSize(), 9);
      EXPECT_EQ(access.GetUnknownFields(object).field(0).varint(), 7U);
      EXPECT_EQ(object.SerializeAsString().size(), edited ? 15U : 13U);
      EXPECT_EQ(object.fields().at("key").list_value().GetTypeName(), "google.protobuf.ListValue");
    };
    std::thread other(read);
    read();
    other.join();
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::test
