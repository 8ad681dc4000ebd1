#include "generator/reserved_names.h"

#include <optional>
#include <set>

#include "absl/strings/str_split.h"

namespace onnxlight::generator {
namespace {

using WordSet = std::set<std::string>;

WordSet SplitWords(const char* text) { return absl::StrSplit(text, ' '); }

// A run of the plugin serves one protoc.
std::optional<int> protoc_release;

bool IsKeyword(const std::string& name) {
  static const WordSet kAlways = SplitWords(
      "NULL alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t "
      "char32_t class compl const const_cast constexpr continue decltype default default_instance "
      "delete do double dynamic_cast else enum explicit export extern false float for friend goto "
      "if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq "
      "private protected public register reinterpret_cast return short signed sizeof static "
      "static_assert static_cast struct switch template this thread_local throw true try typedef "
      "typeid typename union unsigned using virtual void volatile wchar_t while xor xor_eq");
  static const WordSet kOfCpp20 =
      SplitWords("char8_t co_await co_return co_yield concept consteval constinit requires");
  static const WordSet kOnlyOurs = SplitWords("int32_t int64_t typeof uint32_t uint64_t");
  if (kOfCpp20.contains(name)) return !protoc_release || *protoc_release >= 22;
  if (name == "assert") return !protoc_release || *protoc_release >= 23;
  if (kOnlyOurs.contains(name)) return !protoc_release;
  return kAlways.contains(name);
}

bool AvoidsMethodNames() { return protoc_release.value_or(0) >= 30; }

}  // namespace

void NameAsProtoc(int release) { protoc_release = release; }
bool NamesAsProtoc() { return protoc_release.has_value(); }

std::string SafeName(const std::string& name) { return IsKeyword(name) ? name + "_" : name; }

std::string SafeTypeName(const std::string& name) {
  static const WordSet kMethods = SplitWords(
      "Clear CopyFrom GetDescriptor GetMetadata GetReflection IsInitialized MergeFrom New Swap "
      "UnsafeArenaSwap");
  return AvoidsMethodNames() && kMethods.contains(name) ? name + "_" : SafeName(name);
}

std::string SafeAccessorName(const std::string& name) {
  static const WordSet kMethods = SplitWords("descriptor mutable_unknown_fields unknown_fields");
  return AvoidsMethodNames() && kMethods.contains(name) ? name + "_" : SafeName(name);
}

bool IsMacroName(const std::string& name) {
  static const WordSet kOfC = SplitWords(
      "BIG_ENDIAN BUFSIZ BYTE_ORDER DEBUG DOMAIN EACCES EAGAIN EBUSY EDOM EEXIST EINVAL EIO ENOENT "
      "ENOMEM EOF EPERM ERANGE EXIT_FAILURE EXIT_SUCCESS FALSE GID_MAX INFINITY INT32_MAX "
      "INT32_MIN INT64_MAX INT64_MIN INT_MAX INT_MIN LITTLE_ENDIAN NAN NDEBUG OVERFLOW PACKAGE "
      "PACKED SIGINT SIGKILL SIGTERM SIZE_MAX TRUE TYPE_BOOL UID_MAX UINT32_MAX UINT64_MAX "
      "UNDERFLOW errno i386 linux major minor noreturn stderr stdin stdout unix");
  static const WordSet kOfWindows = SplitWords(
      "CREATE_NEW DELETE DOUBLE_CLICK ERROR ERROR_BUSY ERROR_INSTALL_FAILED ERROR_NOT_FOUND "
      "ERROR_RETRY ERROR_TIMEOUT IGNORE IN INPUT_KEYBOARD NEAR NO_DATA NO_ERROR OPTIONAL OUT "
      "REASON_UNKNOWN SERVICE_DISABLED SERVICE_STOP SEVERITY_ERROR STATUS_PENDING STRICT max min "
      "timezone");
  static const WordSet kOurs =
      SplitWords("FIELD_FIXED32 FIELD_FIXED64 FIELD_FIXED_SIZE FIELD_VARINT");
  return kOfC.contains(name) || kOfWindows.contains(name) || kOurs.contains(name);
}

}  // namespace onnxlight::generator
