// The table is text, and a row is parsed when it is first asked for: a program starts no slower for
// the operators that it never meets.
#include "onnxlight/ops/table.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>
#include <tuple>

#include "onnxlight/ops/row.h"

namespace ONNX_LIGHT_NAMESPACE::ops {
namespace {

#include "onnxlight/ops/table.inc"

class Row {
 public:
  ~Row() { delete parsed_.load(); }

  void Set(std::string_view text) {
    text_ = text;
    key = KeyOfRow(text);
  }

  // Threads that come at once each parse the row, and the first result stays.
  const Operator* Parsed() const {
    const Operator* known = parsed_.load(std::memory_order_acquire);
    if (known != nullptr) return known;
    auto made = std::make_unique<Operator>(ParseRow(text_));
    return parsed_.compare_exchange_strong(known, made.get()) ? made.release() : known;
  }

  RowKey key;

 private:
  std::string_view text_;
  mutable std::atomic<const Operator*> parsed_ = nullptr;
};

std::span<const Row> AllRows() {
  static const std::vector<Row> rows = [] {
    std::vector<Row> all(std::size(kRows));
    for (size_t index = 0; index < all.size(); ++index) all[index].Set(kRows[index]);
    return all;
  }();
  return rows;
}

std::span<const Row> RowsOf(std::string_view domain, std::string_view op_type) {
  const std::span<const Row> rows = AllRows();
  const auto wanted = std::pair(op_type, NormalDomain(domain));
  const auto identity = [](const Row& row) { return std::pair(row.key.name, row.key.domain); };
  const auto first = std::ranges::lower_bound(rows, wanted, {}, identity);
  const auto is_other = [&](const Row& row) { return identity(row) != wanted; };
  return {first, std::find_if(first, rows.end(), is_other)};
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
  const Row* in_force = nullptr;
  for (const Row& row : RowsOf(domain, op_type)) {
    if (row.key.since_version <= opset) in_force = &row;
  }
  return in_force != nullptr ? in_force->Parsed() : nullptr;
}

std::vector<const Operator*> VersionsOf(std::string_view domain, std::string_view op_type) {
  std::vector<const Operator*> versions;
  for (const Row& row : RowsOf(domain, op_type)) versions.push_back(row.Parsed());
  return versions;
}

std::vector<std::string_view> OperatorNames(std::string_view domain) {
  std::vector<std::string_view> names;
  for (const Row& row : AllRows()) {
    if (row.key.domain == NormalDomain(domain)) names.push_back(row.key.name);
  }
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
