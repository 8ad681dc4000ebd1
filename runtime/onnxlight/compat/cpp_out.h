// The macros in which the plugin writes its headers under the option cpp_out, beside those of
// stream_class.h. Internal to generated code.
//
// The FIELD macros serve every type with templates. These declare only what protoc declares, as
// plain functions, so that a program can take an accessor's address or test for its presence.
#pragma once

#include "onnxlight/compat/protobuf.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)

#define ONNX_LIGHT_PB_READ(type, name, order, slot)                                    \
  ONNX_LIGHT_WIRE::Access<type>::Result name() const {                                 \
    return _has(_index_##name) ? ONNX_LIGHT_WIRE::Access<type>::Get(&_fields.slot)     \
                               : _default(ONNX_LIGHT_WIRE::DefaultTag<order, type>()); \
  }                                                                                    \
  void clear_##name() { _clear_field(_index_##name); }

#define ONNX_LIGHT_PB_OWN(type, name, slot)                               \
  [[nodiscard]] type* release_##name() {                                  \
    if (!_has(_index_##name)) return nullptr;                             \
    type* _value = ONNX_LIGHT_WIRE::Access<type>::Release(&_fields.slot); \
    _clear_has(_index_##name);                                            \
    return _value;                                                        \
  }                                                                       \
  void set_allocated_##name(type* _value) {                               \
    _free_field(_index_##name);                                           \
    if (_value == nullptr) return;                                        \
    ONNX_LIGHT_WIRE::Access<type>::Adopt(&_fields.slot, _value);          \
    _set_has(_index_##name);                                              \
  }

// In these three, `prepare` makes the slot fit to be written.
#define ONNX_LIGHT_PB_SCALAR(type, name, order, slot, prepare) \
  ONNX_LIGHT_PB_READ(type, name, order, slot)                  \
  void set_##name(type _value) {                               \
    prepare;                                                   \
    ONNX_LIGHT_WIRE::Access<type>::Set(&_fields.slot, _value); \
    _set_has(_index_##name);                                   \
  }

#define ONNX_LIGHT_PB_STRING(type, name, order, slot, prepare)                                     \
  ONNX_LIGHT_PB_READ(type, name, order, slot)                                                      \
  ONNX_LIGHT_PB_OWN(type, name, slot)                                                              \
  void set_##name(ONNX_LIGHT_WIRE::StringArg _value) {                                             \
    prepare;                                                                                       \
    ONNX_LIGHT_WIRE::Access<type>::Set(&_fields.slot, _value);                                     \
    _set_has(_index_##name);                                                                       \
  }                                                                                                \
  void set_##name(const void* _data, ::std::size_t _size) {                                        \
    set_##name(ONNX_LIGHT_WIRE::StringArg(static_cast<const char*>(_data), _size));                \
  }                                                                                                \
  type* mutable_##name() {                                                                         \
    prepare;                                                                                       \
    type* _value = ONNX_LIGHT_WIRE::MutableField<type>(                                            \
        &_fields.slot, _has(_index_##name), _default(ONNX_LIGHT_WIRE::DefaultTag<order, type>())); \
    _set_has(_index_##name);                                                                       \
    return _value;                                                                                 \
  }

// No message is on an arena, so the unsafe forms are the safe ones.
#define ONNX_LIGHT_PB_MESSAGE(type, name, order, slot, prepare)           \
  ONNX_LIGHT_PB_READ(type, name, order, slot)                             \
  ONNX_LIGHT_PB_OWN(type, name, slot)                                     \
  type* mutable_##name() {                                                \
    prepare;                                                              \
    type* _value = ONNX_LIGHT_WIRE::Access<type>::Mutable(&_fields.slot); \
    _set_has(_index_##name);                                              \
    return _value;                                                        \
  }                                                                       \
  type* unsafe_arena_release_##name() { return release_##name(); }        \
  void unsafe_arena_set_allocated_##name(type* _value) { set_allocated_##name(_value); }

// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)
