#include "messages/tree.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "messages/repeated_type.h"
#include "onnxlight/reflection/reflection.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

// The objects of the elements of repeated fields.
absl::flat_hash_map<const void*, MessageObject*>& Elements() {
  static auto* const kElements = new absl::flat_hash_map<const void*, MessageObject*>;
  return *kElements;
}

wire::Array& ArrayOf(Message& message, const Field& field) {
  return wire::SlotAs<wire::Array>(message, *field.entry);
}

size_t WidthOf(const Field& field) {
  const bool holds_numbers = field.entry->storage == wire::Storage::kRepeatedScalar;
  return holds_numbers ? field.entry->width : sizeof(void*);
}

bool Has(const Message& message, const Field& field) {
  return wire::CountValues(message, *field.entry) != 0;
}

Message* MessageAt(const Message& message, const Field& field, int index = 0) {
  return static_cast<Message*>(const_cast<void*>(wire::ValueAt(message, *field.entry, index)));
}

[[noreturn]] void RaiseTooDeep() {
  Raise(PyExc_RecursionError, "messages cannot nest more than %d deep", kDeepest);
}

template <class Object>
Object* Allocate(PyTypeObject* type) {
  return static_cast<Object*>(Checked(PyType_GenericAlloc(type, 0)));
}

// A null message is an absent one.
MessageObject* NewObject(const Class& of, Message* message, int depth) {
  if (depth > kDeepest) RaiseTooDeep();
  auto* object = Allocate<MessageObject>(of.type);
  object->of = &of;
  object->absent = message == nullptr;
  object->message = object->absent ? const_cast<Message*>(&of.descriptor->_prototype()) : message;
  object->depth = depth;
  return object;
}

void Link(Node& child, MessageObject& parent, const Field& field) {
  Py_INCREF(&parent);
  child.parent = &parent;
  child.field = &field;
  child.next_sibling = std::exchange(parent.first_child, &child);
}

// May free the parent.
void Unlink(Node& child) {
  auto* parent = static_cast<MessageObject*>(std::exchange(child.parent, nullptr));
  Node** link = &parent->first_child;
  while (*link != &child) link = &(*link)->next_sibling;
  *link = child.next_sibling;
  child.field = nullptr;
  Py_DECREF(parent);
}

void UnlinkElement(MessageObject& element) {
  auto* list = static_cast<RepeatedObject*>(std::exchange(element.parent, nullptr));
  Elements().erase(element.message);
  --list->element_objects;
  Py_DECREF(list);
}

// The parts of the content keep their addresses, so the objects below stay good.
Message* TakeContent(Message& message) {
  Message* own = message.New();
  wire::Internals::Swap(*own, message);
  return own;
}

// The caller holds the parent, and is about to clear the field.
void Detach(Node& child) {
  const Field& field = *child.field;
  if (!field.entry->is_repeated()) {
    auto& object = static_cast<MessageObject&>(child);
    if (!object.absent) object.message = TakeContent(*object.message);
    object.depth = 0;
    return Unlink(child);
  }
  const MessageObject& old_owner = static_cast<RepeatedObject&>(child).owner();
  const Ref held(NewRoot(*old_owner.of, std::unique_ptr<Message>(old_owner.message->New())));
  auto& owner = *static_cast<MessageObject*>(held.get());
  if (!old_owner.absent)
    std::swap(ArrayOf(*owner.message, field), ArrayOf(*old_owner.message, field));
  Unlink(child);
  Link(child, owner, field);
}

template <class Condition>
void DetachIf(MessageObject& object, Condition condition) {
  for (Node* child = object.first_child; child != nullptr;) {
    Node& current = *std::exchange(child, child->next_sibling);
    if (condition(current)) Detach(current);
  }
}

// Lets absent children see what has come into their fields.
void Refresh(MessageObject& object) {
  for (Node* child = object.first_child; child != nullptr; child = child->next_sibling) {
    if (!Has(*object.message, *child->field)) continue;
    child->absent = false;
    if (child->field->entry->is_repeated()) continue;
    auto& inner = *static_cast<MessageObject*>(child);
    inner.message = MessageAt(*object.message, *child->field);
    Refresh(inner);
  }
}

// A merge frees the members of oneofs for which the source has another.
void DetachDisplaced(MessageObject& object, const Message& source) {
  DetachIf(object, [&](const Node& child) {
    return !child.absent && std::ranges::any_of(object.of->fields, [&](const Field& other) {
      return other.is_in_oneof_with(*child.field) && Has(source, other);
    });
  });
  for (Node* child = object.first_child; child != nullptr; child = child->next_sibling) {
    if (child->absent || child->field->entry->is_repeated() || !Has(source, *child->field))
      continue;
    DetachDisplaced(*static_cast<MessageObject*>(child), *MessageAt(source, *child->field));
  }
}

// Only types that can hold themselves count, since the others add a few levels at most.
int HeightOf(const Message& message) {
  int height = 0;
  wire::ForEachChild(message, wire::kHoldsItself, [&](Message& child, const auto&, int) {
    height = std::max(height, 1 + HeightOf(child));
  });
  return height;
}

void FreeObject(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  PyObject_Free(object);
  Py_DECREF(type);
}

}  // namespace

int RepeatedObject::size() const { return ArrayOf(*owner().message, *field).size(); }

MessageObject* NewRoot(const Class& of, std::unique_ptr<Message> message) {
  MessageObject* root = NewObject(of, message.get(), 0);
  static_cast<void>(message.release());
  return root;
}

Node* ChildOf(MessageObject& parent, const Field& field) {
  for (Node* child = parent.first_child; child != nullptr; child = child->next_sibling) {
    if (child->field == &field) return static_cast<Node*>(Py_NewRef(child));
  }
  const bool present = Has(*parent.message, field);
  Node* child = nullptr;
  if (field.entry->is_repeated()) {
    child = Allocate<RepeatedObject>(ContainerTypeOf(field));
    child->absent = !present;
  } else {
    Message* message = present ? MessageAt(*parent.message, field) : nullptr;
    child = NewObject(*field.message_class, message, parent.depth + 1);
  }
  Link(*child, parent, field);
  return child;
}

MessageObject* ElementOf(RepeatedObject& list, int index) {
  Message* message = MessageAt(*list.owner().message, *list.field, index);
  if (list.element_objects != 0) {
    const auto found = Elements().find(message);
    if (found != Elements().end()) return static_cast<MessageObject*>(Py_NewRef(found->second));
  }
  Ref held(NewObject(*list.field->message_class, message, list.owner().depth + 1));
  auto* element = static_cast<MessageObject*>(held.get());
  element->parent = static_cast<Node*>(Py_NewRef(&list));
  ++list.element_objects;
  Elements().emplace(message, element);
  return static_cast<MessageObject*>(held.release());
}

void FreeMessageObject(PyObject* object) {
  auto& self = *static_cast<MessageObject*>(object);
  if (self.field != nullptr) {
    Unlink(self);
  } else if (self.parent != nullptr) {
    UnlinkElement(self);
  } else if (!self.absent) {
    delete self.message;
  }
  FreeObject(object);
}

void FreeRepeatedObject(PyObject* object) {
  Unlink(*static_cast<Node*>(object));
  FreeObject(object);
}

Message& Writable(MessageObject& object) {
  if (!object.absent) return *object.message;
  if (object.parent == nullptr) {
    object.message = object.message->New();
  } else {
    Message& parent = WritableFor(*static_cast<MessageObject*>(object.parent), *object.field);
    object.message = static_cast<Message*>(wire::MutableValue(parent, *object.field->entry));
  }
  object.absent = false;
  return *object.message;
}

Message& Writable(RepeatedObject& list) {
  list.absent = false;
  return Writable(list.owner());
}

Message& WritableFor(MessageObject& object, const Field& field) {
  Message& message = Writable(object);
  if (field.oneof != nullptr) {
    DetachIf(object, [&](const Node& child) {
      return !child.absent && field.is_in_oneof_with(*child.field);
    });
  }
  return message;
}

void ClearField(MessageObject& object, const Field& field) {
  Message& message = Writable(object);
  DetachIf(object, [&](const Node& child) { return child.field == &field; });
  Message::GetReflection()->ClearField(&message, field.descriptor);
}

void ClearAll(MessageObject& object) {
  Message& message = Writable(object);
  DetachIf(object, [](const Node&) { return true; });
  delete TakeContent(message);
}

void Replace(MessageObject& object, Message& content) {
  Message& message = Writable(object);
  DetachIf(object, [](const Node& child) { return !child.absent; });
  wire::Internals::Swap(message, content);
  Refresh(object);
}

void Merge(MessageObject& object, const Message& source) {
  Message& message = Writable(object);
  DetachDisplaced(object, source);
  message.MergeFrom(source);
  Refresh(object);
}

std::unique_ptr<Message> CopyFor(int depth, const Message& source) {
  if (depth > 0 && depth + HeightOf(source) > kDeepest) RaiseTooDeep();
  return wire::CopySharingPayloads(source);
}

void Erase(RepeatedObject& list, int start, int count) {
  Message& message = Writable(list);
  const Field& field = *list.field;
  for (int index = start; index < start + count && list.element_objects != 0; ++index) {
    const auto found = Elements().find(MessageAt(message, field, index));
    if (found == Elements().end()) continue;
    MessageObject& element = *found->second;
    Message* own = TakeContent(*element.message);
    UnlinkElement(element);
    element.message = own;
    element.depth = 0;
  }
  if (field.entry->storage == wire::Storage::kRepeatedScalar) {
    ArrayOf(message, field).Remove(start, count, field.entry->width);
  } else {
    ArrayOf(message, field).DeleteElements(start, count, wire::ElementTypeOf(*field.entry));
  }
}

void MoveLast(RepeatedObject& list, int count, int start) {
  const size_t width = WidthOf(*list.field);
  char* first = ArrayOf(Writable(list), *list.field).data<char>();
  char* end = first + list.size() * width;
  std::rotate(first + start * width, end - count * width, end);
}

void Append(RepeatedObject& list, std::unique_ptr<Message> element) {
  *static_cast<void**>(Grow(list, 1)) = element.get();
  static_cast<void>(element.release());
}

void* Grow(RepeatedObject& list, size_t count) {
  const size_t width = WidthOf(*list.field);
  wire::Array& array = ArrayOf(Writable(list), *list.field);
  const auto old_size = static_cast<size_t>(array.size());
  array.Reserve(static_cast<int64_t>(old_size + count), width);
  array.set_size(static_cast<int>(old_size + count));
  return array.data<char>() + old_size * width;
}

void Reorder(RepeatedObject& list, PyObject* const* elements) {
  void** slots = ArrayOf(Writable(list), *list.field).data<void*>();
  for (int index = 0; index < list.size(); ++index) {
    slots[index] = static_cast<MessageObject*>(elements[index])->message;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
