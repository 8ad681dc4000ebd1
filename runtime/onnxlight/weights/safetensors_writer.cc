#include "onnxlight/weights/safetensors_writer.h"

#include <algorithm>
#include <set>

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/system/memory.h"
#include "onnxlight/system/utf8.h"
#include "onnxlight/weights/json.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

using Tensors = std::span<const TensorProto>;
using wire::Concat;
using wire::Fail;

// The data starts on a cache line, so that large tensors are aligned as a kernel's own are.
constexpr uint64_t kDataAlignment = 64;

unsigned BitsOf(const TensorProto& tensor) { return tensors::InfoOf(tensor.data_type()).bits; }

core::runtime::Shape ShapeOf(const TensorProto& tensor) {
  return tensors::TensorView(tensor).dims();
}

std::string ShapeList(const TensorProto& tensor) {
  std::string list = "[";
  for (const int64_t dim : tensor.dims()) list += Concat({list.size() == 1 ? "" : ",", dim});
  return list + "]";
}

uint64_t SizeOf(const TensorProto& tensor) {
  return tensors::TensorView(tensor).RawSize().value_or(0);
}

// Checks all that is known before the first byte is written, and then counts the bytes.
class Writer {
 public:
  Writer(Tensors all, const SaveOptions& options) : options_(options) {
    std::set<std::string_view> names;
    for (const TensorProto& tensor : all) {
      const std::string cause =
          names.insert(tensor.name()).second ? WhyNotStorable(tensor) : "its name appears twice";
      if (!cause.empty()) Fail({"tensor ", utils::Quoted(tensor.name()), ": ", cause});
      total_ += SizeOf(tensor);
    }
  }

  void WriteFile(Tensors part, utils::BinaryWriteStream& stream) {
    // The format allows no padding. With the widest elements first, none is needed.
    std::vector<const TensorProto*> in_order;
    uint64_t size = 0;
    for (const TensorProto& tensor : part) {
      in_order.push_back(&tensor);
      size += SizeOf(tensor);
    }
    std::ranges::stable_sort(in_order, std::greater(),
                             [](const TensorProto* tensor) { return BitsOf(*tensor); });
    const std::string header = FormatHeader(in_order);
    stream.Reserve(header.size() + size);
    stream.Write(header.data(), header.size());
    for (const TensorProto* tensor : in_order) WriteData(*tensor, stream);
  }

 private:
  std::string FormatHeader(const std::vector<const TensorProto*>& in_order) const {
    std::string text = std::string(8, '\0') + "{";
    const auto add_member = [&](std::string_view key, const std::string& value) {
      text += Concat({text.back() == '{' ? "" : ",", json::Literal(key), ":", value});
    };
    if (!options_.metadata.empty()) {
      add_member(kMetadataKey, "{");
      for (const auto& [key, value] : options_.metadata) add_member(key, json::Literal(value));
      text += '}';
    }
    uint64_t offset = 0;
    for (const TensorProto* tensor : in_order) {
      const uint64_t end = offset + SizeOf(*tensor);
      add_member(tensor->name(),
                 Concat({R"({"dtype":")", DtypeName(tensor->data_type()), R"(","shape":)",
                         ShapeList(*tensor), R"(,"data_offsets":[)", offset, ",", end, "]}"}));
      offset = end;
    }
    text += '}';
    text.resize(static_cast<size_t>(wire::AlignUp(text.size(), kDataAlignment)), ' ');
    const uint64_t length = text.size() - 8;
    if (length > json::kLongestText) {
      Fail({"a header of ", length, " bytes passes the format's limit of ", json::kLongestText});
    }
    for (size_t i = 0; i < 8; ++i) text[i] = static_cast<char>(length >> 8 * i);
    return text;
  }

  void WriteData(const TensorProto& tensor, utils::BinaryWriteStream& stream) {
    constexpr size_t kStep = size_t{16} << 20;
    utils::ByteSpan bytes;
    try {
      bytes = tensors::RawBytes(tensor);
    } catch (const std::invalid_argument& error) {
      Fail({error.what()});
    }
    for (size_t start = 0; start < bytes.size(); start += kStep) {
      const std::string_view piece = bytes.view().substr(start, kStep);
      stream.Write(piece.data(), piece.size());
      done_ += piece.size();
      if (options_.progress_callback) options_.progress_callback(done_, total_);
    }
  }

  const SaveOptions& options_;
  uint64_t done_ = 0;
  uint64_t total_ = 0;
};

std::string FiveDigits(size_t number) {
  const std::string digits = std::to_string(number);
  return std::string(5 - std::min<size_t>(digits.size(), 5), '0') + digits;
}

std::vector<Shard> Split(Tensors all, const std::string& stem, uint64_t max_size) {
  std::vector<Shard> shards;
  for (size_t first = 0, last = 0; first < all.size(); first = last) {
    uint64_t size = SizeOf(all[first]);
    for (last = first + 1; last < all.size(); ++last) {
      size += SizeOf(all[last]);
      if (max_size != 0 && size > max_size) break;
    }
    shards.push_back({"", all.subspan(first, last - first)});
  }
  for (size_t i = 0; i < shards.size(); ++i) {
    const std::string number = Concat({"-", FiveDigits(i + 1), "-of-", FiveDigits(shards.size())});
    shards[i].file = Concat({stem, shards.size() == 1 ? "" : number, ".safetensors"});
  }
  return shards;
}

}  // namespace

std::string WhyNotStorable(const TensorProto& tensor) {
  if (DtypeName(tensor.data_type()) == nullptr) {
    return "safetensors has no type " + tensors::NameOf(tensor.data_type());
  }
  if (tensor.name() == kMetadataKey) return "safetensors reserves its name";
  if (!wire::IsUtf8(tensor.name())) return "its name is not UTF-8";
  if (tensor.dims_size() > kMaxRank) return Concat({"it has over ", kMaxRank, " axes"});
  try {
    const bool is_whole = ShapeOf(tensor).ElementCount() % 8 * BitsOf(tensor) % 8 == 0;
    SizeOf(tensor);
    return is_whole ? "" : "it does not fill a whole number of bytes";
  } catch (const std::exception&) {
    return Concat({"its shape ", ShapeOf(tensor).ToString(), " is negative or too large"});
  }
}

void WriteSafetensors(Tensors tensors, utils::BinaryWriteStream& stream,
                      const SaveOptions& options) {
  Writer(tensors, options).WriteFile(tensors, stream);
}

void SaveSafetensors(Tensors tensors, const utils::PathRef& path, const SaveOptions& options) {
  Writer writer = json::InFile(path.str(), [&] { return Writer(tensors, options); });
  utils::FileWriteStream stream(path, options.fsync, options.in_place);
  writer.WriteFile(tensors, stream);
  stream.Close();
}

void SaveShardedSafetensors(Tensors tensors, const utils::PathRef& index_path,
                            const SaveOptions& options) {
  constexpr std::string_view kEnding = ".safetensors.index.json";
  const std::string name = wire::os::NameOf(index_path.str());
  // A reader would take a backslash for a separator.
  if (!name.ends_with(kEnding) || name.find('\\') != std::string::npos) {
    Fail({utils::Printable(index_path.str()), ": the name of an index must end in ", kEnding,
          ", and have no backslash"});
  }
  wire::FileTransaction transaction(index_path.str(), options.fsync, options.in_place);
  const std::string index = FormatIndex(
      WriteShards(tensors, name.substr(0, name.size() - kEnding.size()), transaction, options));
  utils::FileWriteStream stream(transaction, transaction.main());
  stream.Write(index.data(), index.size());
  stream.Close();
  transaction.Commit();
}

std::vector<Shard> WriteShards(Tensors tensors, const std::string& stem,
                               wire::FileTransaction& transaction, const SaveOptions& options) {
  Writer writer(tensors, options);
  std::vector<Shard> shards = Split(tensors, stem, options.max_shard_size);
  for (const Shard& shard : shards) {
    utils::FileWriteStream stream(transaction, transaction.AddDataFile(shard.file));
    writer.WriteFile(shard.tensors, stream);
    stream.Close();
  }
  return shards;
}

std::string FormatIndex(const std::vector<Shard>& shards) {
  uint64_t total = 0;
  std::string members;
  for (const Shard& shard : shards) {
    for (const TensorProto& tensor : shard.tensors) {
      total += SizeOf(tensor);
      members += Concat({members.empty() ? "\n    " : ",\n    ", json::Literal(tensor.name()), ": ",
                         json::Literal(shard.file)});
    }
  }
  return Concat({"{\n  \"metadata\": {\"total_size\": ", total, "},\n  \"weight_map\": {", members,
                 "\n  }\n}\n"});
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights
