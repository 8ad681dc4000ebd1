// The verifier that flatc generates says only yes or no, and takes quadratic time where many tables
// share one long list. This walks the same tables with the same checks, and counts what it visits.
#include "onnxlight/ort/verify.h"

#include <algorithm>

#include "layout_generated.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

namespace fb = flatbuffers;

// About what the ONNX classes take for each.
constexpr uint64_t kTableCost = 160;
constexpr uint64_t kStringCost = 40;
// As for ONNX files: a byte of input costs 100 of memory at most.
constexpr uint64_t kCostOfAByte = 100;
constexpr uint64_t kFreeCost = 1 << 20;
constexpr int kDeepestSupported = 1000;
constexpr size_t kOffsetSize = sizeof(fb::uoffset_t);

[[noreturn]] void Refuse(size_t offset, std::initializer_list<wire::Piece> cause) {
  throw Damage{wire::Concat(cause), offset, {}};
}

void Require(bool is_sound, size_t offset) {
  if (!is_sound)
    Refuse(offset, {"truncated or damaged: an offset or length does not fit the file"});
}

size_t WidthOf(fb::TypeCode code, const fb::TypeTable* type) {
  switch (code.base_type) {
    case fb::ET_UTYPE:
    case fb::ET_BOOL:
    case fb::ET_CHAR:
    case fb::ET_UCHAR:
      return 1;
    case fb::ET_LONG:
      return 8;
    default:
      const bool is_struct = type != nullptr && type->st == fb::ST_STRUCT;
      return is_struct ? static_cast<size_t>(type->values[type->num_elems]) : 4;
  }
}

const fb::TypeTable* TypeOf(const fb::TypeTable& parent, size_t field) {
  const int reference = parent.type_codes[field].sequence_ref;
  return reference >= 0 ? parent.type_refs[reference]() : nullptr;
}

class Walker {
 public:
  Walker(std::string_view file, const ParseOptions& options)
      : bytes_(reinterpret_cast<const uint8_t*>(file.data())),
        size_(file.size()),
        options_(options),
        // The walk counts depth and tables itself.
        verifier_(bytes_, size_, UINT32_MAX, UINT32_MAX) {}

  uint64_t Run() {
    // A ModelProto is at depth 0.
    Table(Follow(0), *onnxlight_ort_layout::FileTypeTable(), -1);
    return cost_;
  }

 private:
  size_t Follow(size_t at) const {
    const fb::uoffset_t offset = verifier_.VerifyOffset(at);
    Require(offset != 0, at);
    return at + offset;
  }

  void Spend(uint64_t cost, size_t at) {
    cost_ += cost;
    if (cost_ > kCostOfAByte * size_ + kFreeCost || payloads_ > size_) {
      Refuse(at, {"damaged: its parts are shared so often that the model would dwarf the file"});
    }
  }

  void String(size_t at) {
    const auto* text = reinterpret_cast<const fb::String*>(bytes_ + at);
    Require(verifier_.VerifyString(text), at);
    Spend(kStringCost + text->size(), at);
  }

  void Table(size_t at, const fb::TypeTable& type, int depth) {
    const int deepest = std::min(options_.max_recursion_depth, kDeepestSupported);
    if (depth > deepest) {
      Refuse(at, {"the nesting is deeper than max_recursion_depth (", deepest, ")"});
    }
    Require(verifier_.VerifyTableStart(bytes_ + at), at);
    Spend(kTableCost, at);
    const auto& table = *reinterpret_cast<const fb::Table*>(bytes_ + at);
    size_t choice = 0;
    for (size_t i = 0; i < type.num_elems; ++i) {
      const fb::voffset_t slot =
          table.GetOptionalFieldOffset(fb::FieldIndexToOffset(static_cast<fb::voffset_t>(i)));
      if (slot == 0) continue;
      const fb::TypeCode code = type.type_codes[i];
      const fb::TypeTable* inner = TypeOf(type, i);
      int64_t index = -1;
      try {
        if (code.is_repeating) {
          Vector(Follow(at + slot), code, inner, depth, index);
        } else if (code.base_type == fb::ET_STRING) {
          String(Follow(at + slot));
        } else if (code.base_type != fb::ET_SEQUENCE) {
          const size_t width = WidthOf(code, nullptr);
          Require(verifier_.VerifyFieldStruct(bytes_ + at, slot, width, width), at);
          if (code.base_type == fb::ET_UTYPE) choice = bytes_[at + slot];
        } else if (inner != nullptr && inner->st == fb::ST_TABLE) {
          Table(Follow(at + slot), *inner, depth + 1);
        } else if (inner != nullptr && choice != 0 && choice < inner->num_elems) {
          Table(Follow(at + slot), *TypeOf(*inner, choice), depth + 1);
        }
      } catch (Damage& damage) {
        if (depth >= 0 || std::string_view(type.names[i]) != "model") {
          damage.AddLevel(type.names[i], index);
        }
        throw;
      }
    }
    verifier_.EndTable();
  }

  // Keeps `index` at the element that it is in.
  void Vector(size_t at, fb::TypeCode code, const fb::TypeTable* type, int depth, int64_t& index) {
    const size_t width = WidthOf(code, type);
    Require(verifier_.VerifyVectorOrString(bytes_ + at, width), at);
    const auto count = fb::ReadScalar<fb::uoffset_t>(bytes_ + at);
    if (code.base_type == fb::ET_UCHAR) return Payload(at, count);
    Spend(uint64_t{count} * width, at);
    const bool has_tables = type != nullptr && type->st == fb::ST_TABLE;
    if (!has_tables && code.base_type != fb::ET_STRING) return;
    for (index = 0; index < count; ++index) {
      const size_t element = Follow(at + kOffsetSize * static_cast<size_t>(index + 1));
      has_tables ? Table(element, *type, depth + 1) : String(element);
    }
  }

  void Payload(size_t at, uint32_t size) {
    const int64_t limit = options_.max_tensor_size_bytes;
    if (limit > 0 && size > limit) {
      Refuse(at, {"a payload of ", size, " bytes exceeds max_tensor_size_bytes (", limit, ")"});
    }
    payloads_ += size;
    Spend(0, at);
  }

  const uint8_t* bytes_;
  size_t size_;
  const ParseOptions& options_;
  fb::Verifier verifier_;
  uint64_t cost_ = 0;
  uint64_t payloads_ = 0;
};

}  // namespace

void Damage::AddLevel(std::string_view field, int64_t index) {
  path = wire::Concat(
      {field, index < 0 ? "" : wire::Concat({"[", index, "]"}), path.empty() ? "" : ".", path});
}

uint64_t Verify(std::string_view file, const ParseOptions& options) {
  return Walker(file, options).Run();
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
