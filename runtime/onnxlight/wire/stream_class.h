// The macros that generated headers are written in. They declare accessors; the generator emits
// the storage (`_fields`) and the table index of each field (`_index_NAME`) beside them.
//
// There is no include guard: a generated header includes this between push_macro and pop_macro,
// so that a program's own FIELD survives.

#include "onnxlight/wire/default_instance.h"
#include "onnxlight/wire/field_access.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)

// Marks the data that differs from one version of a schema to the next. A generated header defines
// it, so that modules with different versions never share such a symbol.
#ifndef ONNX_LIGHT_OF_SCHEMA
#define ONNX_LIGHT_OF_SCHEMA
#endif

#ifndef ONNX_LIGHT_WIRE
#define ONNX_LIGHT_WIRE ::ONNX_LIGHT_NAMESPACE::wire

// `prepare` makes the slot fit to be written.
#define ONNX_LIGHT_SINGULAR(type, name, order, slot, prepare)                                    \
  ONNX_LIGHT_WIRE::Access<type>::Result name() const {                                           \
    return _has(_index_##name) ? ONNX_LIGHT_WIRE::Access<type>::Get(&_fields.slot)               \
                               : _default(ONNX_LIGHT_WIRE::DefaultTag<order, type>());           \
  }                                                                                              \
  void set_##name(ONNX_LIGHT_WIRE::Access<type>::Argument _value) {                              \
    prepare;                                                                                     \
    ONNX_LIGHT_WIRE::Access<type>::Set(&_fields.slot, _value);                                   \
    _set_has(_index_##name);                                                                     \
  }                                                                                              \
  void clear_##name() { _clear_field(_index_##name); }                                           \
  template <class _t = type>                                                                     \
  ONNX_LIGHT_WIRE::IfBytes<_t> set_##name(const void* _data, ::std::size_t _size) {              \
    set_##name(                                                                                  \
        typename ONNX_LIGHT_WIRE::Access<_t>::Argument(static_cast<const char*>(_data), _size)); \
  }                                                                                              \
  template <class _t = type>                                                                     \
  ONNX_LIGHT_WIRE::Owned<_t>* mutable_##name() {                                                 \
    prepare;                                                                                     \
    auto* _value = ONNX_LIGHT_WIRE::MutableField<_t>(                                            \
        &_fields.slot, _has(_index_##name), _default(ONNX_LIGHT_WIRE::DefaultTag<order, _t>())); \
    _set_has(_index_##name);                                                                     \
    return _value;                                                                               \
  }                                                                                              \
  template <class _t = type>                                                                     \
  [[nodiscard]] ONNX_LIGHT_WIRE::Owned<_t>* release_##name() {                                   \
    if (!_has(_index_##name)) return nullptr;                                                    \
    auto* _value = ONNX_LIGHT_WIRE::Access<_t>::Release(&_fields.slot);                          \
    _clear_has(_index_##name);                                                                   \
    return _value;                                                                               \
  }                                                                                              \
  template <class _t = type>                                                                     \
  void set_allocated_##name(ONNX_LIGHT_WIRE::Owned<_t>* _value) {                                \
    _free_field(_index_##name);                                                                  \
    if (_value == nullptr) return;                                                               \
    ONNX_LIGHT_WIRE::Access<_t>::Adopt(&_fields.slot, _value);                                   \
    _set_has(_index_##name);                                                                     \
  }

#define ONNX_LIGHT_PRESENCE(name) \
  bool has_##name() const { return _has(_index_##name); }

#define ONNX_LIGHT_DEFAULT(type, order, value)                                \
  ONNX_LIGHT_OF_SCHEMA static ONNX_LIGHT_WIRE::Access<type>::Result _default( \
      ONNX_LIGHT_WIRE::DefaultTag<order, type>) {                             \
    static const type _value(value);                                          \
    return _value;                                                            \
  }

#define ONNX_LIGHT_REPEATED(type, name)                                                    \
  const ONNX_LIGHT_WIRE::Access<type>::Container& name() const { return _fields.name##_; } \
  ONNX_LIGHT_WIRE::Access<type>::Container* mutable_##name() { return &_fields.name##_; }  \
  int name##_size() const { return _fields.name##_.size(); }                               \
  void clear_##name() { _fields.name##_.Clear(); }

#define ONNX_LIGHT_REPEATED_POINTERS(type, name)                               \
  ONNX_LIGHT_REPEATED(type, name)                                              \
  const type& name(int _index) const { return _fields.name##_.Get(_index); }   \
  type* mutable_##name(int _index) { return _fields.name##_.Mutable(_index); } \
  type* add_##name() { return _fields.name##_.Add(); }

// A template, so that a field of the name `descriptor` takes precedence.
#define ONNX_LIGHT_DESCRIPTOR()                                             \
  template <class = void>                                                   \
  static const ::ONNX_LIGHT_NAMESPACE::utils::Descriptor* descriptor() {    \
    return GetDescriptor();                                                 \
  }                                                                         \
  static const ::ONNX_LIGHT_NAMESPACE::utils::Descriptor* GetDescriptor() { \
    return ONNX_LIGHT_WIRE::DescriptorOf(_table);                           \
  }

// Hides the accessors that give unknown fields as bytes.
#define ONNX_LIGHT_UNKNOWN_FIELD_SET()                                           \
  const ::ONNX_LIGHT_NAMESPACE::utils::UnknownFieldSet& unknown_fields() const { \
    return ONNX_LIGHT_WIRE::UnknownSetOf(*this);                                 \
  }                                                                              \
  ::ONNX_LIGHT_NAMESPACE::utils::UnknownFieldSet* mutable_unknown_fields() {     \
    return ONNX_LIGHT_WIRE::MutableUnknownSetOf(*this);                          \
  }

// For the tables. The storage directly follows the base class.
#define ONNX_LIGHT_OFFSET(cls, slot) \
  (sizeof(::ONNX_LIGHT_NAMESPACE::Message) + offsetof(cls::_storage, slot))

#define ONNX_LIGHT_DEFINE_PROTO(cls, linkage)               \
  ONNX_LIGHT_COLD linkage cls::~cls() { _destroy(); }       \
  linkage const cls& cls::default_instance() {              \
    static ONNX_LIGHT_WIRE::DefaultInstance<cls> _instance; \
    return _instance.Get();                                 \
  }
#endif  // ONNX_LIGHT_WIRE

// The wire types of protobuf's encoding.
#undef FIELD_VARINT
#undef FIELD_FIXED64
#undef FIELD_FIXED_SIZE
#undef FIELD_FIXED32
#define FIELD_VARINT 0
#define FIELD_FIXED64 1
#define FIELD_FIXED_SIZE 2
#define FIELD_FIXED32 5

// Opens the class of a message, without a default constructor. One that you add delegates to the
// one from Blank.
#undef BEGIN_PROTO_NOINIT
#define BEGIN_PROTO_NOINIT(cls, doc)                                                    \
  class ONNX_LIGHT_PROTO_API cls final : public ::ONNX_LIGHT_NAMESPACE::Message {       \
    using _self = cls;                                                                  \
    constexpr explicit cls(ONNX_LIGHT_WIRE::Blank) noexcept                             \
        : ::ONNX_LIGHT_NAMESPACE::Message(&_table), _fields() {}                        \
    template <int _number, class _t>                                                    \
    static typename ONNX_LIGHT_WIRE::Access<_t>::Result _default(                       \
        ONNX_LIGHT_WIRE::DefaultTag<_number, _t>) {                                     \
      return ONNX_LIGHT_WIRE::Access<_t>::Default();                                    \
    }                                                                                   \
                                                                                        \
   public:                                                                              \
    cls(const cls& _other) : cls(ONNX_LIGHT_WIRE::Blank()) { _construct_from(_other); } \
    cls(cls&& _other) noexcept : cls(ONNX_LIGHT_WIRE::Blank()) { _swap(_other); }       \
    ~cls() override;

// Opens the class of a message. Here and below, `doc` is the comment from the schema, and `order`
// is the number of the field.
#undef BEGIN_PROTO
#define BEGIN_PROTO(cls, doc)  \
  BEGIN_PROTO_NOINIT(cls, doc) \
  constexpr cls() noexcept : cls(ONNX_LIGHT_WIRE::Blank()) {}

// Parsing and serializing are members of Message, which this connects to the class's table.
#undef SERIALIZATION_METHOD
#define SERIALIZATION_METHOD() \
  ONNX_LIGHT_OF_SCHEMA static const ONNX_LIGHT_WIRE::MessageTable _table;

// Closes the class, with its assignments, Swap, New and default_instance.
#undef END_PROTO
#define END_PROTO()                                                                          \
 public:                                                                                     \
  SERIALIZATION_METHOD()                                                                     \
  ONNX_LIGHT_OF_SCHEMA static const _self& default_instance();                               \
  _self* New() const { return static_cast<_self*>(::ONNX_LIGHT_NAMESPACE::Message::New()); } \
  _self& operator=(const _self& _other) {                                                    \
    CopyFrom(_other);                                                                        \
    return *this;                                                                            \
  }                                                                                          \
  _self& operator=(_self&& _other) noexcept {                                                \
    _self _taken(::std::move(_other));                                                       \
    _swap(_taken);                                                                           \
    return *this;                                                                            \
  }                                                                                          \
  void Swap(_self* _other) noexcept { _swap(*_other); }                                      \
  friend void swap(_self& _a, _self& _b) noexcept { _a._swap(_b); }                          \
                                                                                             \
 private:                                                                                    \
  /* The runtime frees the fields, so the union keeps their destructors from running. */     \
  union {                                                                                    \
    _storage _fields;                                                                        \
  };                                                                                         \
  }                                                                                          \
  ;

// A field without presence. It has name(), set_name and clear_name; for a string or a message also
// mutable_name, release_name and set_allocated_name.
#undef FIELD
#define FIELD(type, name, order, doc) ONNX_LIGHT_SINGULAR(type, name, order, name##_, )

#undef _FIELD_OPTIONAL
#define _FIELD_OPTIONAL(type, name, order, doc)     \
  ONNX_LIGHT_SINGULAR(type, name, order, name##_, ) \
  ONNX_LIGHT_PRESENCE(name)

// A field with presence, which also has has_name().
#undef FIELD_OPTIONAL
#define FIELD_OPTIONAL(type, name, order, doc) _FIELD_OPTIONAL(type, name, order, doc)

// The same for an enum.
#undef FIELD_OPTIONAL_ENUM
#define FIELD_OPTIONAL_ENUM(type, name, order, doc) _FIELD_OPTIONAL(type, name, order, doc)

// The same for a string.
#undef FIELD_STR
#define FIELD_STR(name, order, doc) _FIELD_OPTIONAL(::std::string, name, order, doc)

// The same for a field whose schema gives it a default.
#undef FIELD_DEFAULT
#define FIELD_DEFAULT(type, name, order, default_value, doc) \
  _FIELD_OPTIONAL(type, name, order, doc)                    \
  ONNX_LIGHT_DEFAULT(type, order, default_value)

// A member of a oneof. Setting it clears the others.
#undef FIELD_OPTIONAL_ONEOF
#define FIELD_OPTIONAL_ONEOF(type, name, order, oneof, doc)                \
  ONNX_LIGHT_SINGULAR(type, name, order, oneof##_, _select(_index_##name)) \
  ONNX_LIGHT_PRESENCE(name)

// A repeated field of numbers or enums, held in a utils::RepeatedField.
#undef FIELD_REPEATED
#define FIELD_REPEATED(type, name, order, doc)                                           \
  ONNX_LIGHT_REPEATED(type, name)                                                        \
  type name(int _index) const { return static_cast<type>(_fields.name##_.Get(_index)); } \
  void set_##name(int _index, type _value) { _fields.name##_.Set(_index, _value); }      \
  void add_##name(type _value) { _fields.name##_.Add(_value); }

// The same for one that is written in the packed encoding.
#undef FIELD_REPEATED_PACKED
#define FIELD_REPEATED_PACKED(type, name, order, doc) FIELD_REPEATED(type, name, order, doc)

// A repeated field of messages, held in a utils::RepeatedPtrField.
#undef FIELD_REPEATED_PROTO
#define FIELD_REPEATED_PROTO(type, name, order, doc) ONNX_LIGHT_REPEATED_POINTERS(type, name)

// A repeated field of strings, held in a utils::RepeatedPtrField.
#undef FIELD_REPEATED_STR
#define FIELD_REPEATED_STR(type, name, order, doc)                                       \
  ONNX_LIGHT_REPEATED_POINTERS(type, name)                                               \
  void add_##name(ONNX_LIGHT_WIRE::StringArg _value) { _value.AssignTo(*add_##name()); } \
  void add_##name(const void* _data, ::std::size_t _size) {                              \
    add_##name()->assign(static_cast<const char*>(_data), _size);                        \
  }                                                                                      \
  void set_##name(int _index, ONNX_LIGHT_WIRE::StringArg _value) {                       \
    _value.AssignTo(*mutable_##name(_index));                                            \
  }                                                                                      \
  void set_##name(int _index, const void* _data, ::std::size_t _size) {                  \
    mutable_##name(_index)->assign(static_cast<const char*>(_data), _size);              \
  }

// A map field, held in a utils::Map.
#undef FIELD_MAP
#define FIELD_MAP(key, value, name, order, doc)                                                  \
  const ::ONNX_LIGHT_NAMESPACE::utils::Map<key, value>& name() const { return _fields.name##_; } \
  ::ONNX_LIGHT_NAMESPACE::utils::Map<key, value>* mutable_##name() { return &_fields.name##_; }  \
  int name##_size() const { return static_cast<int>(_fields.name##_.size()); }                   \
  void clear_##name() { _fields.name##_.clear(); }

// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)
