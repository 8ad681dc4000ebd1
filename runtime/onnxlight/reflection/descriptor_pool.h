// Finds the generated types that a program has linked by their names, and makes messages of them.
#pragma once

#include <string_view>

#include "onnxlight/reflection/descriptor.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
ONNX_LIGHT_PROTO_API const utils::FileDescriptor* DescriptorOf(const FileTable& table);
}

namespace ONNX_LIGHT_NAMESPACE::utils {

// Finds descriptors by name. There is only one pool, which knows every generated file that the
// program has linked, once the file's static initializers have run. Any thread may use it.
class ONNX_LIGHT_PROTO_API DescriptorPool {
 public:
  // Returns the pool, which lives as long as the program.
  static const DescriptorPool* generated_pool();

  // Finds a file by the name that protoc was given, such as "onnx/onnx.proto". Returns null if
  // there is none.
  const FileDescriptor* FindFileByName(std::string_view name) const;
  // These find a declaration by its full name, such as "onnx.NodeProto.op_type". They return null
  // if there is none.
  const Descriptor* FindMessageTypeByName(std::string_view name) const;
  const FieldDescriptor* FindFieldByName(std::string_view name) const;
  const OneofDescriptor* FindOneofByName(std::string_view name) const;
  const EnumDescriptor* FindEnumTypeByName(std::string_view name) const;
  // Does the same for an enum value, whose full name leaves out the name of its enum:
  // "onnx.TensorProto.FLOAT".
  const EnumValueDescriptor* FindEnumValueByName(std::string_view name) const;

 private:
  constexpr DescriptorPool() = default;
};

// Makes messages of a type that is given by its descriptor.
class ONNX_LIGHT_PROTO_API MessageFactory {
 public:
  virtual ~MessageFactory();
  // Returns the factory of the generated classes. Do not delete it.
  static MessageFactory* generated_factory();

  // Returns an empty message of that type, which is never freed, or null for a null descriptor.
  // Call New() on it to get a message that you own.
  virtual const Message* GetPrototype(const Descriptor* type) = 0;
};

// In protobuf this class makes messages of types that have no generated class. Here every
// descriptor has one, so it does what generated_factory() does, and its messages may outlive it.
class ONNX_LIGHT_PROTO_API DynamicMessageFactory : public MessageFactory {
 public:
  DynamicMessageFactory() = default;
  explicit DynamicMessageFactory(const DescriptorPool* /*pool*/) {}

  // Does nothing, since the generated classes are always used.
  void SetDelegateToGeneratedFactory(bool /*delegate*/) {}
  const Message* GetPrototype(const Descriptor* type) override;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
