// The table is text, and a row is parsed when it is first asked for: a program starts no slower for
// the operators that it never meets.
#include "onnxlight/ops/table.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>

#include "onnxlight/ops/row.h"

namespace ONNX_LIGHT_NAMESPACE::ops {
namespace {

#include "onnxlight/ops/table.inc"

class ParsedRow {
 public:
  ~ParsedRow() { delete parsed_.load(); }

  // Threads that come at once each parse the row, and the first result stays.
  const Operator* Get(const char* row) {
    const Operator* known = parsed_.load(std::memory_order_acquire);
    if (known != nullptr) return known;
    auto made = std::make_unique<Operator>(ParseRow(row));
    return parsed_.compare_exchange_strong(known, made.get()) ? made.release() : known;
  }

 private:
  std::atomic<const Operator*> parsed_ = nullptr;
};

// `row` is an element of kRows.
const Operator* OperatorOfRow(const char* const& row) {
  static ParsedRow parsed[std::size(kRows)];
  return parsed[&row - kRows].Get(row);
}

// Compares the first word of `text` with `word`, as strcmp does, and steps over it if it is equal.
int CompareWord(const char*& text, std::string_view word) {
  for (const char letter : word) {
    if (*text == ' ') return -1;
    if (*text != letter) return static_cast<uint8_t>(*text) - static_cast<uint8_t>(letter);
    ++text;
  }
  return *text++ == ' ' ? 0 : 1;
}

std::span<const char* const> RowsOf(std::string_view domain, std::string_view op_type) {
  const auto compare = [&](const char* row) {
    const int by_name = CompareWord(row, op_type);
    return by_name != 0 ? by_name : CompareWord(row, domain.empty() ? "ai.onnx" : domain);
  };
  const auto is_before = [&](const char* row) { return compare(row) < 0; };
  const char* const* first = std::ranges::partition_point(kRows, is_before);
  return {first, std::find_if(first, std::end(kRows), compare)};
}

const Parameter* ParameterAt(const std::vector<Parameter>& parameters, size_t index) {
  if (index < parameters.size()) return &parameters[index];
  return !parameters.empty() && parameters.back().is_variadic ? &parameters.back() : nullptr;
}

}  // namespace

std::span<const Domain> Domains() { return kDomains; }

const Parameter* Operator::Input(size_t index) const { return ParameterAt(inputs, index); }
const Parameter* Operator::Output(size_t index) const { return ParameterAt(outputs, index); }

const AttributeSpec* Operator::Attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &AttributeSpec::name);
  return found != attributes.end() ? &*found : nullptr;
}

const Operator* FindOperator(std::string_view domain, std::string_view op_type, int64_t opset) {
  const std::span<const char* const> rows = RowsOf(domain, op_type);
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    if (KeyOfRow(*row).since_version <= opset) return OperatorOfRow(*row);
  }
  return nullptr;
}

std::vector<const Operator*> VersionsOf(std::string_view domain, std::string_view op_type) {
  std::vector<const Operator*> versions;
  for (const char* const& row : RowsOf(domain, op_type)) versions.push_back(OperatorOfRow(row));
  return versions;
}

std::vector<std::string_view> OperatorNames(std::string_view domain) {
  std::vector<std::string_view> names;
  for (const char* row : kRows) {
    const RowKey key = KeyOfRow(row);
    if (key.domain == NormalDomain(domain)) names.push_back(key.name);
  }
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
