// Finds the generated types that a program has linked by their names, and makes messages of them.
#pragma once

#include <string_view>

#include "onnxlight/reflection/descriptor.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
ONNX_LIGHT_PROTO_API const utils::FileDescriptor* DescriptorOf(const FileTable& table);
}

namespace ONNX_LIGHT_NAMESPACE::utils {

// There is only the one pool. All but files are found by their full names; null if there is none.
class ONNX_LIGHT_PROTO_API DescriptorPool {
 public:
  static const DescriptorPool* generated_pool();

  const FileDescriptor* FindFileByName(std::string_view name) const;
  const Descriptor* FindMessageTypeByName(std::string_view name) const;
  const FieldDescriptor* FindFieldByName(std::string_view name) const;
  const OneofDescriptor* FindOneofByName(std::string_view name) const;
  const EnumDescriptor* FindEnumTypeByName(std::string_view name) const;
  // A value is named as a sibling of its enum: "onnx.TensorProto.FLOAT".
  const EnumValueDescriptor* FindEnumValueByName(std::string_view name) const;

 private:
  constexpr DescriptorPool() = default;
};

class ONNX_LIGHT_PROTO_API MessageFactory {
 public:
  virtual ~MessageFactory();
  static MessageFactory* generated_factory();

  // An empty message that lives for ever. Call New() on it.
  virtual const Message* GetPrototype(const Descriptor* type) = 0;
};

// Each descriptor has a generated class, so this gives messages of that.
class ONNX_LIGHT_PROTO_API DynamicMessageFactory : public MessageFactory {
 public:
  DynamicMessageFactory() = default;
  explicit DynamicMessageFactory(const DescriptorPool* /*pool*/) {}

  void SetDelegateToGeneratedFactory(bool /*delegate*/) {}
  const Message* GetPrototype(const Descriptor* type) override;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
