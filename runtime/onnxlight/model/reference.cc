#include "onnxlight/model/reference.h"

#include <charconv>

namespace ONNX_LIGHT_NAMESPACE::external {
namespace {

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t start = text.find_first_not_of(kSpace);
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find_last_not_of(kSpace) + 1 - start);
}

}  // namespace

std::string_view EntryOf(const tensors::Entries& entries, std::string_view key) {
  const std::string* found = nullptr;
  for (const auto& entry : entries) {
    if (entry.first != key) continue;
    if (found != nullptr && *found != entry.second) {
      wire::Fail(wire::kBadModel, {"external_data gives the ", key, " twice: ",
                                   utils::Quoted(*found), " and ", utils::Quoted(entry.second)});
    }
    found = &entry.second;
  }
  return found != nullptr ? std::string_view(*found) : std::string_view();
}

std::optional<uint64_t> NumberOf(const tensors::Entries& entries, std::string_view key) {
  const std::string_view text = Trim(EntryOf(entries, key));
  if (text.empty()) return std::nullopt;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > INT64_MAX) {
    wire::Fail(wire::kBadModel,
               {"the external ", key, " ", utils::Quoted(text),
                " is invalid: it must be a number of bytes, not negative and below 2^63"});
  }
  return number;
}

Reference::Reference(const tensors::TensorView& tensor) {
  const tensors::Entries entries = tensor.external_data();
  location = EntryOf(entries, "location");
  if (location.empty())
    wire::Fail(wire::kBadModel, {"it is marked EXTERNAL, but its location is missing or empty"});
  if (tensor.data_type() == tensors::kString)
    wire::Fail(wire::kBadModel, {"strings cannot be external data"});
  const std::optional<uint64_t> stated_offset = NumberOf(entries, "offset");
  offset = stated_offset.value_or(0);
  length = NumberOf(entries, "length");
  if (const std::optional<uint64_t> needed = tensor.RawSize()) {
    if (length.value_or(0) != 0 && length != needed) {
      wire::Fail(wire::kBadModel,
                 {"its external length is ", *length, " bytes, but its shape needs ", *needed});
    }
    length = needed;
  } else if (!length && stated_offset) {
    wire::Fail(wire::kBadModel,
               {"it has no external length, and its element type does not tell its size"});
  }
  for (const char c : Trim(EntryOf(entries, "checksum"))) {
    checksum += c >= 'A' && c <= 'F' ? static_cast<char>(c - 'A' + 'a') : c;
  }
}

void WithContext(std::string_view file, const tensors::TensorView& tensor,
                 utils::FunctionRef<void()> step) {
  const auto prefix = [&] { return file.empty() ? "" : utils::Printable(file) + ": "; };
  try {
    step();
  } catch (const std::invalid_argument& error) {
    wire::Fail(wire::kBadModel,
               {prefix(), error.what()});  // TensorView::Refuse has named the tensor.
  } catch (const std::runtime_error& error) {
    wire::Fail(wire::BlameOf(error), {prefix(), tensor.Describe(), ": ", error.what()});
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::external
