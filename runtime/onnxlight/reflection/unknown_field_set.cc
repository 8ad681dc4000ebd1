#include "onnxlight/reflection/unknown_field_set.h"

#include <mutex>

#include "onnxlight/io/coded_stream.h"
#include "onnxlight/system/error.h"
#include "onnxlight/wire/record.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// A message holds its unknown fields as bytes. This keeps a set in step with them. A caller may
// edit the set through a pointer at any time, so edits are found by encoding it again.
class UnknownMirror final : public Mirror {
 public:
  explicit UnknownMirror(std::string& bytes) : bytes_(bytes) { set_.mirror_ = this; }

  static UnknownMirror& Of(UnknownBytes& unknown) {
    return unknown.mirror.Ensure<UnknownMirror>(unknown.bytes);
  }
  const utils::UnknownFieldSet& set() const { return set_; }
  utils::UnknownFieldSet* mutable_set() {
    editable_ = true;
    return &set_;
  }

  void BeforeRead() override {
    const std::lock_guard lock(mutex_);
    UpdateBytes();
  }
  void BeforeWrite() override {
    if (!outdated_) UpdateBytes();
    outdated_ = true;
  }
  void Clear() noexcept override {
    set_.fields_.clear();
    decoded_.clear();
    encoded_.clear();
  }

  void UpdateSet() {
    const std::lock_guard lock(mutex_);
    if (!outdated_ && bytes_.size() == decoded_.size()) return;
    UpdateBytes();
    // Parsing and merging only append, and pointers into the set survive that.
    if (!bytes_.starts_with(decoded_)) Clear();
    utils::UnknownFieldSet added;
    added.Decode(bytes_, decoded_.size());
    added.Encode(encoded_);
    for (utils::UnknownField& field : added.fields_) set_.fields_.push_back(std::move(field));
    decoded_.append(bytes_, decoded_.size());
    outdated_ = false;
  }

 private:
  void UpdateBytes() {
    if (!editable_ || !bytes_.starts_with(decoded_)) return;
    std::string now;
    set_.Encode(now);
    if (now == encoded_) return;
    bytes_.replace(0, decoded_.size(), now);
    decoded_ = now;
    encoded_ = std::move(now);
  }

  std::string& bytes_;
  utils::UnknownFieldSet set_;
  std::string decoded_;  // The bytes that the set stands for.
  std::string encoded_;  // The same in their shortest form.
  bool editable_ = false;
  bool outdated_ = true;
  std::mutex mutex_;
};

const utils::UnknownFieldSet& UnknownSetOf(const Message& message) {
  UnknownBytes* unknown = Internals::Unknown(message);
  if (unknown == nullptr) return utils::UnknownFieldSet::default_instance();
  return UnknownMirror::Of(*unknown).set();
}

utils::UnknownFieldSet* MutableUnknownSetOf(Message& message) {
  if (!Internals::HasUnknown(message)) message.mutable_unknown_fields();
  return UnknownMirror::Of(*Internals::Unknown(message)).mutable_set();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire

namespace ONNX_LIGHT_NAMESPACE::utils {

UnknownField::UnknownField(int number, Type type, uint64_t bits)
    : number_(number), type_(type), bits_(bits) {
  if (type == TYPE_LENGTH_DELIMITED) bytes_ = std::make_unique<std::string>();
  if (type == TYPE_GROUP) group_ = std::make_unique<UnknownFieldSet>();
}

UnknownField::UnknownField(const UnknownField& other)
    : UnknownField(other.number_, other.type_, other.bits_) {
  if (bytes_) *bytes_ = *other.bytes_;
  if (group_) group_->MergeFrom(*other.group_);
}

UnknownField::UnknownField(UnknownField&& other) noexcept = default;

UnknownField& UnknownField::operator=(UnknownField other) noexcept {
  number_ = other.number_;
  type_ = other.type_;
  bits_ = other.bits_;
  bytes_.swap(other.bytes_);
  group_.swap(other.group_);
  return *this;
}

UnknownField::~UnknownField() = default;

const UnknownField& UnknownField::As(Type type) const {
  static constexpr const char* kNames[] = {"a varint", "a fixed32", "a fixed64", "length-delimited",
                                           "a group"};
  if (type != type_) {
    wire::Fail({"unknown field ", number_, " is ", kNames[type_], ", not ", kNames[type]});
  }
  return *this;
}

const UnknownFieldSet& UnknownFieldSet::default_instance() {
  static const wire::Immortal<UnknownFieldSet> kEmpty;
  return kEmpty.value;
}

std::vector<UnknownField>& UnknownFieldSet::Fields() const {
  if (mirror_ != nullptr) mirror_->UpdateSet();
  return fields_;
}

const UnknownField& UnknownFieldSet::field(int index) const {
  const int count = field_count();
  if (index < 0 || index >= count) wire::ThrowBadIndex(index, count);
  return fields_[static_cast<size_t>(index)];
}

UnknownField& UnknownFieldSet::Add(int number, UnknownField::Type type, uint64_t bits) {
  if (number < 1 || number >= 1 << 29) wire::Fail({"no field can have the number ", number});
  return Fields().emplace_back(UnknownField(number, type, bits));
}

void UnknownFieldSet::AddField(const UnknownField& added) {
  UnknownField copy(added);
  Fields().push_back(std::move(copy));
}

void UnknownFieldSet::DeleteSubrange(int start, int count) {
  const int size = field_count();
  if (start < 0 || count < 0 || count > size - start) {
    wire::Fail({"cannot delete ", count, " unknown fields from index ", start, " of ", size});
  }
  fields_.erase(fields_.begin() + start, fields_.begin() + start + count);
}

void UnknownFieldSet::DeleteByNumber(int number) {
  std::erase_if(Fields(), [&](const UnknownField& item) { return item.number() == number; });
}

void UnknownFieldSet::Swap(UnknownFieldSet* other) { Fields().swap(other->Fields()); }

void UnknownFieldSet::MergeFrom(const UnknownFieldSet& other) {
  // A copy first, since the other set may be this one, or hold it.
  for (UnknownField& item : std::vector<UnknownField>(other.Fields())) {
    Fields().push_back(std::move(item));
  }
}

// To a bare Message every field is unknown, so its parser does the checking.
bool UnknownFieldSet::MergeFromCodedStream(io::CodedInputStream* input) {
  Message bare;
  if (!bare.MergeFromCodedStream(input) || !input->ConsumedEntireMessage()) return false;
  Decode(bare.unknown_fields());
  return true;
}

bool UnknownFieldSet::ParseFromCodedStream(io::CodedInputStream* input) {
  Clear();
  return MergeFromCodedStream(input);
}

bool UnknownFieldSet::ParseFromZeroCopyStream(io::ZeroCopyInputStream* input) {
  io::CodedInputStream coded(input);
  return ParseFromCodedStream(&coded);
}

bool UnknownFieldSet::ParseFromString(std::string_view bytes) {
  Message bare;
  const bool parsed = bare.ParseFromString(bytes);
  Clear();
  if (parsed) Decode(bare.unknown_fields());
  return parsed;
}

bool UnknownFieldSet::ParseFromArray(const void* data, int size) {
  if (size < 0) Clear();
  return size >= 0 && ParseFromString({static_cast<const char*>(data), static_cast<size_t>(size)});
}

bool UnknownFieldSet::SerializeToString(std::string* out) const {
  Fields();
  std::string bytes;
  Encode(bytes);
  out->swap(bytes);
  return true;
}

bool UnknownFieldSet::SerializeToCodedStream(io::CodedOutputStream* output) const {
  std::string bytes;
  SerializeToString(&bytes);
  output->WriteBytes(bytes);
  return !output->HadError();
}

void UnknownFieldSet::Encode(std::string& out) const {
  for (const UnknownField& item : fields_) {
    const auto tag = [&](wire::WireType type) {
      wire::AppendVarint(out, static_cast<uint32_t>(item.number()) << 3 | type);
    };
    switch (item.type()) {
      case UnknownField::TYPE_VARINT:
        tag(wire::kVarint);
        wire::AppendVarint(out, item.bits_);
        break;
      case UnknownField::TYPE_FIXED32:
        tag(wire::kFixed32);
        out.append(reinterpret_cast<const char*>(&item.bits_), sizeof(uint32_t));
        break;
      case UnknownField::TYPE_FIXED64:
        tag(wire::kFixed64);
        out.append(reinterpret_cast<const char*>(&item.bits_), sizeof(uint64_t));
        break;
      case UnknownField::TYPE_LENGTH_DELIMITED:
        tag(wire::kDelimited);
        wire::AppendVarint(out, item.bytes_->size());
        out += *item.bytes_;
        break;
      case UnknownField::TYPE_GROUP:
        tag(wire::kGroupStart);
        item.group_->Encode(out);
        tag(wire::kGroupEnd);
    }
  }
}

void UnknownFieldSet::Decode(std::string_view bytes, size_t from) {
  // Sets are copied, encoded and freed by recursion.
  constexpr size_t kDeepestGroups = 1000;
  struct Open {
    UnknownFieldSet* set;
    uint32_t number;
  };
  std::vector<Open> open = {{this, 0}};
  const auto start = reinterpret_cast<wire::Cursor>(bytes.data());
  const wire::Cursor end = start + bytes.size();
  for (wire::Cursor p = start + from; p != end;) {
    const wire::Record record = wire::ReadRecord(p, end);
    const bool ends_group = record.wire_type() == wire::kGroupEnd;
    if (record.status != wire::Record::kWhole ||
        (ends_group && record.number() != open.back().number)) {
      wire::Fail({"the unknown fields are not in wire format at byte ", p - start});
    }
    UnknownFieldSet& set = *open.back().set;
    const auto number = static_cast<int>(record.number());
    switch (record.wire_type()) {
      case wire::kVarint:
        set.AddVarint(number, record.value);
        break;
      case wire::kFixed32:
        set.AddFixed32(number, static_cast<uint32_t>(record.value));
        break;
      case wire::kFixed64:
        set.AddFixed64(number, record.value);
        break;
      case wire::kDelimited:
        set.AddLengthDelimited(number)->assign(reinterpret_cast<const char*>(record.body),
                                               static_cast<size_t>(record.value));
        break;
      case wire::kGroupStart:
        if (open.size() > kDeepestGroups) {
          wire::Fail({"unknown groups are nested more than ", kDeepestGroups, " deep"});
        }
        open.push_back({set.AddGroup(number), record.number()});
        break;
      case wire::kGroupEnd:
        open.pop_back();
    }
    p = record.end;
  }
  if (open.size() > 1) wire::Fail({"unknown group ", open.back().number, " has no end"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::utils
