// The Python objects that stand for messages and repeated fields, and who owns what.
//
// An object keeps its parent alive, and the root owns the message. A parent knows its children that
// have objects. Before an edit frees a part, it gives the part to that object, which becomes a
// root. So an object's message is always alive.
//
// Python code can edit any message, and runs in a conversion and wherever a list or tuple is
// allocated. So callers convert first, and keep no pointer into a message across either. Nothing
// here runs Python code.
#pragma once

#include <memory>

#include "messages/classes.h"

namespace ONNX_LIGHT_NAMESPACE::python {

// The parser's highest limit, which the stack of each walk is sized for.
inline constexpr int kDeepest = 1000;

struct Node : PyObject {
  Node* parent;        // A reference; null for a root.
  const Field* field;  // Of the parent. Null for a root and for an element.
  Node* next_sibling;
  // The field was empty when the object was made, and nothing has been written through it.
  bool absent;
};

struct MessageObject : Node {
  Message* message;  // While it is absent, the class's prototype, which is never written.
  const Class* of;
  Node* first_child;
  int depth;
};

struct RepeatedObject : Node {
  MessageObject& owner() const { return *static_cast<MessageObject*>(parent); }
  int size() const;

  int element_objects;
};

// All that return an object return a new reference.

MessageObject* NewRoot(const Class& of, std::unique_ptr<Message> message);
// For a message field or a repeated one. There is one object for it at a time.
Node* ChildOf(MessageObject& parent, const Field& field);
MessageObject* ElementOf(RepeatedObject& list, int index);
void FreeMessageObject(PyObject* object);
void FreeRepeatedObject(PyObject* object);

// Makes the message, and those above it, present.
Message& Writable(MessageObject& object);
Message& Writable(RepeatedObject& list);
// As Writable, before a singular field is set: it also ends the other members of a oneof.
Message& WritableFor(MessageObject& object, const Field& field);

void ClearField(MessageObject& object, const Field& field);
void ClearAll(MessageObject& object);
// Gives the object the content of `content`. Absent children stay attached.
void Replace(MessageObject& object, Message& content);
// `source` must not be a part of the object's tree.
void Merge(MessageObject& object, const Message& source);
// A copy that shares payloads. Raises if it would lie too deep at `depth`.
std::unique_ptr<Message> CopyFor(int depth, const Message& source);

void Erase(RepeatedObject& list, int start, int count);
// Moves the last `count` elements to `start`.
void MoveLast(RepeatedObject& list, int count, int start);
void Append(RepeatedObject& list, std::unique_ptr<Message> element);
// For numbers: returns the place of `count` new elements.
void* Grow(RepeatedObject& list, size_t count);
// `elements` are the objects of all the messages, in their new order.
void Reorder(RepeatedObject& list, PyObject* const* elements);

}  // namespace ONNX_LIGHT_NAMESPACE::python
