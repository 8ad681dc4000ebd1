// Views of a repeated field of any message, with the API of protobuf's classes of these names.
// Reflection makes them. A view owns nothing, and is valid as long as its message.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>

#include "onnxlight/reflection/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// A read-only view of a repeated field whose elements have the type T. It always shows the field's
// current content.
template <class T>
class RepeatedFieldRef {
  using Result = std::conditional_t<wire::kIsScalar<T>, T, const T&>;

 public:
  // Goes forward through the elements, by index.
  class iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = Result;

    iterator() = default;
    Result operator*() const { return RepeatedFieldRef(*message_, field_).Get(index_); }
    const T* operator->() const { return &**this; }
    iterator& operator++() {
      ++index_;
      return *this;
    }
    iterator operator++(int) { return {message_, field_, index_++}; }
    bool operator==(const iterator& other) const { return index_ == other.index_; }
    bool operator!=(const iterator& other) const { return index_ != other.index_; }

   private:
    friend class RepeatedFieldRef;
    iterator(const Message* message, const FieldDescriptor* field, int index)
        : message_(message), field_(field), index_(index) {}

    const Message* message_ = nullptr;
    const FieldDescriptor* field_ = nullptr;
    int index_ = 0;
  };
  using const_iterator = iterator;
  using value_type = T;
  using size_type = int;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;

  // These give the number of elements, and iterators over them.
  int size() const { return Message::GetReflection()->FieldSize(*message_, field_); }
  bool empty() const { return size() == 0; }
  iterator begin() const { return {message_, field_, 0}; }
  iterator end() const { return {message_, field_, size()}; }

  // Returns an element: a number by value, and a string or message by reference. Throws a
  // std::out_of_range for a bad index. The scratch argument is never used.
  Result Get(int index, T* /*scratch*/ = nullptr) const {
    const void* element = Reflection::Element(*message_, field_, field_->cpp_type(), index);
    if constexpr (wire::kIsScalar<T>) {
      return wire::Access<T>::Get(element);
    } else {
      return *static_cast<const T*>(element);
    }
  }
  // For a field of messages, returns a new empty one of their type. The caller deletes it.
  T* NewMessage() const { return static_cast<T*>(field_->message_type()->_prototype().New()); }

 private:
  friend class Reflection;
  friend class MutableRepeatedFieldRef<T>;
  RepeatedFieldRef(const Message& message, const FieldDescriptor* field)
      : message_(&message), field_(field) {}

  const Message* message_;
  const FieldDescriptor* field_;
};

// A view that can also edit the field. Its methods are const, since they change the message and not
// the view. They throw a std::out_of_range for a bad index, and a std::runtime_error for a message
// of the wrong type.
template <class T>
class MutableRepeatedFieldRef : public RepeatedFieldRef<T> {
 public:
  // Replaces an element by a copy of `value`.
  void Set(int index, const T& value) const {
    Assign(Reflection::MutableElement(Owner(), Field(), Field()->cpp_type(), index), value);
  }
  // Appends a copy of `value`, which may be an element of this field.
  void Add(const T& value) const {
    if constexpr (std::is_base_of_v<Message, T>) {
      // A copy first, so that one of another type adds nothing.
      std::unique_ptr<Message> copy(this->NewMessage());
      copy->CopyFrom(value);
      Fields().AddAllocatedMessage(&Owner(), Field(), copy.release());
    } else {
      T copy = value;  // It may be an element, which growth would move.
      Assign(Reflection::AddElement(Owner(), Field(), Field()->cpp_type()), std::move(copy));
    }
  }
  // These remove the last element, exchange two, and remove all.
  void RemoveLast() const { Fields().RemoveLast(&Owner(), Field()); }
  void SwapElements(int a, int b) const { Fields().SwapElements(&Owner(), Field(), a, b); }
  void Clear() const { Fields().ClearField(&Owner(), Field()); }
  // Exchanges all elements with those of another view. That may be of another field, if its
  // elements have the same type.
  void Swap(const MutableRepeatedFieldRef& other) const {
    const wire::MessageTable* elements = nullptr;
    if constexpr (std::is_base_of_v<Message, T>) elements = &Field()->message_type()->_table();
    Reflection::CheckElements(other.Owner(), other.Field(), Reflection::CppTypeOf<T>(), elements);
    std::swap(Elements(), other.Elements());
  }
  // Appends a copy of each element of a container.
  template <class Container>
  void MergeFrom(const Container& values) const {
    for (const auto& value : values) Add(value);
  }
  // Replaces the elements by copies of those of a container, which must not be this field.
  template <class Container>
  void CopyFrom(const Container& values) const {
    Clear();
    MergeFrom(values);
  }

 private:
  friend class Reflection;
  MutableRepeatedFieldRef(Message& message, const FieldDescriptor* field)
      : RepeatedFieldRef<T>(message, field) {}

  static const Reflection& Fields() { return *Message::GetReflection(); }
  Message& Owner() const { return const_cast<Message&>(*this->message_); }
  const FieldDescriptor* Field() const { return this->field_; }
  wire::Array& Elements() const {
    return *static_cast<wire::Array*>(Reflection::MutableContainer(Owner(), Field()));
  }
  template <class Value>
  static void Assign(void* element, Value&& value) {
    if constexpr (wire::kIsScalar<T>) {
      wire::Access<T>::Set(element, value);
    } else {
      *static_cast<T*>(element) = std::forward<Value>(value);
    }
  }
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
