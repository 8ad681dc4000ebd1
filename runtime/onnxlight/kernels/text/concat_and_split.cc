#include <algorithm>
#include <string>
#include <string_view>

#include "onnxlight/kernels/text/operators.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text {
namespace {

void StringConcat(RuntimeContext& rt) {
  const Tensor& a = rt.Input(0);
  const Tensor& b = rt.Input(1);
  const std::string* left = a.Data<std::string>();
  const std::string* right = b.Data<std::string>();
  const Shape shape = BroadcastShapes(a.shape(), b.shape());
  Tensor& y = rt.Output(0, kString, shape);
  if (y.empty()) return;

  // The characters live outside the tensor, so ask whether the memory limit has room for them.
  const auto characters = [&](const Tensor& x) {
    int64_t sum = 0;
    for (const std::string& text : x.Values<std::string>()) sum += std::ssize(text);
    return CheckedMul(sum, y.size() / x.size());
  };
  rt.Allocate(kUint8, {CheckedAdd(characters(a), characters(b))});

  std::string* out = y.MutableData<std::string>();
  const StridedLoop loop(shape,
                         {BroadcastStrides(a.shape(), shape), BroadcastStrides(b.shape(), shape)});
  loop.Run(0, loop.size(), [&](const StridedLoop::Offsets& at, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      *out++ = left[at[0] + i * loop.step(0)] + right[at[1] + i * loop.step(1)];
    }
  });
}

class StringSplit final : public KernelBase {
 public:
  explicit StringSplit(Attributes& attrs)
      : delimiter_(attrs.String("delimiter", "")), max_splits_(attrs.Int("maxsplit", -1)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    int64_t* counts = rt.Output<int64_t>(1, x.shape());
    int64_t width = 0;
    for (const std::string& text : x.Values<std::string>()) {
      *counts = Split(text, nullptr);
      width = std::max(width, *counts++);
    }
    Shape shape = x.shape();
    shape.push_back(width);
    Tensor y = rt.Zeros(kString, shape);
    std::string* row = y.MutableData<std::string>();
    for (const std::string& text : x.Values<std::string>()) {
      Split(text, row);
      row += width;
    }
    rt.SetOutput(0, std::move(y));
  }

 private:
  static constexpr std::string_view kWhitespace = " \t\n\v\f\r";
  static constexpr size_t kNowhere = std::string_view::npos;

  // Counts the pieces, and writes them if there is an `out`. An empty text has none.
  int64_t Split(std::string_view text, std::string* out) const {
    const bool at_whitespace = delimiter_.empty();
    if (at_whitespace) text = text.substr(0, text.find_last_not_of(kWhitespace) + 1);
    if (text.empty()) return 0;
    for (int64_t count = 0;; text.remove_prefix(delimiter_.size())) {
      if (at_whitespace) text.remove_prefix(text.find_first_not_of(kWhitespace));
      size_t end = kNowhere;
      if (count != max_splits_) {
        end = at_whitespace ? text.find_first_of(kWhitespace) : text.find(delimiter_);
      }
      if (out != nullptr) out[count] = text.substr(0, end);
      ++count;
      if (end == kNowhere) return count;
      text.remove_prefix(end);
    }
  }

  std::string delimiter_;
  int64_t max_splits_;
};

}  // namespace

void RegisterConcatAndSplit() {
  Register("StringConcat", {2, 2}, StringConcat);
  Register<StringSplit>("StringSplit", {1, 1, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text
