#include "onnxlight/kernels/text/operators.h"

#ifdef ONNXLIGHT_HAS_UTF8PROC
#include <utf8proc.h>

#include <string>
#include <unordered_set>
#include <utility>

#include "onnxlight/kernels/toolkit/toolkit.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text {

#ifdef ONNXLIGHT_HAS_UTF8PROC
namespace {

class StringNormalizer final : public KernelBase {
 public:
  explicit StringNormalizer(Attributes& attrs)
      : action_(attrs.Choice<Case>("case_change_action", {"NONE", "LOWER", "UPPER"})),
        compared_as_(attrs.Bool("is_case_sensitive", false) ? Case::kUnchanged : Case::kLower) {
    const std::string locale = attrs.String("locale", "");
    const std::string language = locale.substr(0, locale.find_first_of("_-."));
    has_dotless_i_ = language == "tr" || language == "az";
    for (const std::string& word : attrs.Strings("stopwords")) {
      stopwords_.insert(InCase(compared_as_, word));
    }
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() == 1 || (x.rank() == 2 && x.dim(0) == 1),
            {"the input must have the shape [C] or [1,C]"});
    // If no word is kept, one empty string is.
    Tensor kept = rt.Zeros(kString, {x.size() + 1});
    std::string* out = kept.MutableData<std::string>();
    int64_t count = 0;
    for (const std::string& word : x.Values<std::string>()) {
      if (!stopwords_.empty() && stopwords_.contains(InCase(compared_as_, word))) continue;
      out[count++] = InCase(action_, word);
    }
    Shape shape = x.shape();
    shape[x.rank() - 1] = count == 0 ? 1 : count;
    rt.SetOutput(0, kept.Part(0, shape));
  }

 private:
  enum class Case : uint8_t { kUnchanged, kLower, kUpper };

  // One character for one, as C's towlower and towupper give in onnxruntime.
  int32_t InCase(Case wanted, int32_t character) const {
    if (wanted == Case::kLower) {
      return has_dotless_i_ && character == 'I' ? 0x131 : utf8proc_tolower(character);
    }
    if (has_dotless_i_ && character == 'i') return 0x130;
    // Unicode gives the sharp s no single capital, though utf8proc does.
    return character == 0xdf ? character : utf8proc_toupper(character);
  }

  std::string InCase(Case wanted, const std::string& text) const {
    if (wanted == Case::kUnchanged) return text;
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    std::string result;
    for (utf8proc_ssize_t at = 0; at < std::ssize(text);) {
      int32_t character = 0;
      const utf8proc_ssize_t length =
          utf8proc_iterate(bytes + at, std::ssize(text) - at, &character);
      if (length < 0) Fail({utils::Quoted(text), " is not UTF-8 at byte ", at});
      at += length;
      uint8_t encoded[4];
      result.append(encoded, encoded + utf8proc_encode_char(InCase(wanted, character), encoded));
    }
    return result;
  }

  Case action_;
  Case compared_as_;
  bool has_dotless_i_ = false;
  std::unordered_set<std::string> stopwords_;
};

}  // namespace

void RegisterStringNormalizer() { Register<StringNormalizer>("StringNormalizer", {1, 1}); }
#else
void RegisterStringNormalizer() {}
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text
