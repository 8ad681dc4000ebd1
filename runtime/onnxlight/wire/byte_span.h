#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
struct ByteBlock;
class StringArg;
}  // namespace ONNX_LIGHT_NAMESPACE::wire

namespace ONNX_LIGHT_NAMESPACE::utils {

// The type of a string field.
using String = std::string;

// The bytes of a tensor's raw_data: a std::string, a buffer of its own, or a range that it borrows,
// such as a part of a mapped file. Copies share the bytes, and whoever writes to shared or borrowed
// bytes gets a copy first. It reads like a const std::string. Threads may use const members at
// once, and may use different copies freely.
class ONNX_LIGHT_PROTO_API ByteSpan {
 public:
  using value_type = char;
  using size_type = size_t;
  using difference_type = std::ptrdiff_t;
  using const_reference = const char&;
  using const_pointer = const char*;
  using const_iterator = const char*;
  using iterator = const char*;
  using const_reverse_iterator = std::reverse_iterator<const char*>;
  using reverse_iterator = const_reverse_iterator;
  // As std::string::npos.
  static constexpr size_t npos = std::string_view::npos;

  constexpr ByteSpan() noexcept = default;
  explicit ByteSpan(std::string bytes);
  // Uninitialised bytes, to be filled through mutable_data(). The address is a multiple of
  // `alignment`, which is up to 2^30, and of 64; of 16 if `alignment` is no power of two.
  static ByteSpan Allocate(size_t size, size_t alignment = 0);
  // Uses bytes without copying them. `owner` keeps them alive; without one, the caller must.
  static ByteSpan Borrow(const void* data, size_t size, std::shared_ptr<const void> owner = {});

  ByteSpan(const ByteSpan& other);
  ByteSpan(ByteSpan&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  ByteSpan& operator=(ByteSpan other) noexcept {
    swap(other);
    return *this;
  }
  template <class Text, std::enable_if_t<std::is_convertible_v<Text, std::string_view> &&
                                             !std::is_convertible_v<Text, const ByteSpan&>,
                                         int> = 0>
  ByteSpan& operator=(Text&& text) {
    assign(std::string(std::forward<Text>(text)));
    return *this;
  }
  ~ByteSpan() {
    if (block_ != nullptr) Drop();
  }
  void swap(ByteSpan& other) noexcept { std::swap(block_, other.block_); }

  // These read as the members of std::string do, and copy nothing except for substr and copy.
  // Pointers and views are valid until the bytes change. data() need not end in a zero byte.
  std::string_view view() const noexcept;
  const char* data() const noexcept { return view().data(); }
  size_t size() const noexcept { return view().size(); }
  size_t length() const noexcept { return size(); }
  size_t capacity() const noexcept;
  bool empty() const noexcept { return size() == 0; }
  const char* begin() const noexcept { return data(); }
  const char* end() const noexcept { return data() + size(); }
  const char* cbegin() const noexcept { return begin(); }
  const char* cend() const noexcept { return end(); }
  const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(end()); }
  const_reverse_iterator rend() const noexcept { return const_reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const noexcept { return rbegin(); }
  const_reverse_iterator crend() const noexcept { return rend(); }
  const char& operator[](size_t index) const { return data()[index]; }
  const char& at(size_t index) const { return view().at(index); }
  const char& front() const { return view().front(); }
  const char& back() const { return view().back(); }
  std::string substr(size_t start = 0, size_t count = npos) const {
    return std::string(view().substr(start, count));
  }
  size_t copy(char* out, size_t count, size_t start = 0) const {
    return view().copy(out, count, start);
  }
  template <class... Args>
  size_t find(const Args&... args) const {
    return view().find(args...);
  }
  template <class... Args>
  size_t rfind(const Args&... args) const {
    return view().rfind(args...);
  }
  template <class... Args>
  size_t find_first_of(const Args&... args) const {
    return view().find_first_of(args...);
  }
  template <class... Args>
  size_t find_last_of(const Args&... args) const {
    return view().find_last_of(args...);
  }
  template <class... Args>
  size_t find_first_not_of(const Args&... args) const {
    return view().find_first_not_of(args...);
  }
  template <class... Args>
  size_t find_last_not_of(const Args&... args) const {
    return view().find_last_not_of(args...);
  }
  template <class... Args>
  int compare(const Args&... args) const {
    return view().compare(args...);
  }
  bool starts_with(std::string_view text) const { return view().substr(0, text.size()) == text; }
  bool starts_with(char first) const { return starts_with(std::string_view(&first, 1)); }
  bool ends_with(std::string_view text) const {
    return size() >= text.size() && view().substr(size() - text.size()) == text;
  }
  bool ends_with(char last) const { return ends_with(std::string_view(&last, 1)); }

  // Unless the bytes are a string, these make one copy, which lives until the bytes change.
  const std::string& str() const;
  const char* c_str() const { return str().c_str(); }
  operator const std::string&() const { return str(); }
  // To std::string_view and its look-alikes, such as llvm::StringRef, with no copy.
  template <class View,
            std::enable_if_t<std::is_class_v<View> && !std::is_same_v<View, wire::StringArg> &&
                                 std::conjunction_v<std::is_convertible<std::string_view, View>,
                                                    std::is_trivially_copyable<View>>,
                             int> = 0>
  operator View() const {
    return view();
  }

  // Whether the bytes belong to someone else, as after Borrow or a parse with no_copy.
  bool is_borrowed() const noexcept;
  // Returns what keeps borrowed bytes alive, or null if nothing does.
  std::shared_ptr<const void> owner() const noexcept;

  // Returns the bytes for writing, after a copy if they are shared or borrowed. The pointer is
  // valid until this span is next copied or changed.
  char* mutable_data();
  // Turns the bytes into a string of this span's own, which is valid as long as the span keeps
  // these bytes. From now on, copies of the span get bytes of their own.
  std::string* mutable_string();
  // These replace the bytes. Copies of the span keep the old ones.
  void assign(std::string bytes);
  void assign(const void* data, size_t size);
  void clear() noexcept;

  // The edits of std::string, by index. They make the bytes a string of this span's own.
  void reserve(size_t count) { Edit()->reserve(count); }
  void resize(size_t count, char fill = '\0') { Edit()->resize(count, fill); }
  void push_back(char byte) { Edit()->push_back(byte); }
  void pop_back() { Edit()->pop_back(); }
  template <class... Args>
  ByteSpan& append(const Args&... args) {
    Edit()->append(args...);
    return *this;
  }
  template <class Text>
  ByteSpan& operator+=(const Text& text) {
    Edit()->operator+=(text);
    return *this;
  }
  template <class... Args>
  ByteSpan& insert(size_t start, const Args&... args) {
    Edit()->insert(start, args...);
    return *this;
  }
  template <class... Args>
  ByteSpan& replace(size_t start, size_t count, const Args&... args) {
    Edit()->replace(start, count, args...);
    return *this;
  }
  ByteSpan& erase(size_t start = 0, size_t count = npos) {
    Edit()->erase(start, count);
    return *this;
  }
  void swap(std::string& other) { Edit()->swap(other); }

  // Runs `cleanup` once, when the last holder drops or overwrites the bytes, and before they are
  // freed. It must not throw.
  void AddCleanup(std::function<void()> cleanup);
  // A copy that shares the bytes even after mutable_string().
  ByteSpan Share() const noexcept;

  friend bool operator==(const ByteSpan& a, const ByteSpan& b) { return a.view() == b.view(); }
  friend bool operator==(const ByteSpan& a, std::string_view b) { return a.view() == b; }
  friend bool operator==(std::string_view a, const ByteSpan& b) { return a == b.view(); }
  friend bool operator!=(const ByteSpan& a, const ByteSpan& b) { return !(a == b); }
  friend bool operator!=(const ByteSpan& a, std::string_view b) { return !(a == b); }
  friend bool operator!=(std::string_view a, const ByteSpan& b) { return !(a == b); }
  friend bool operator<(const ByteSpan& a, const ByteSpan& b) { return a.view() < b.view(); }
  friend bool operator>(const ByteSpan& a, const ByteSpan& b) { return b < a; }
  friend bool operator<=(const ByteSpan& a, const ByteSpan& b) { return !(b < a); }
  friend bool operator>=(const ByteSpan& a, const ByteSpan& b) { return !(a < b); }
  friend std::string operator+(const ByteSpan& a, char b) { return a.substr() + b; }
  friend std::string operator+(char a, const ByteSpan& b) { return std::string(1, a) + b; }
  friend std::string operator+(std::string a, const ByteSpan& b) {
    a += b.view();
    return a;
  }
  friend std::string operator+(const ByteSpan& a, const std::string& b) { return a.substr() + b; }
  friend std::string operator+(const ByteSpan& a, const ByteSpan& b) { return a.substr() + b; }
  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, const ByteSpan& bytes) {
    return out << std::basic_string_view<char, Traits>(bytes.data(), bytes.size());
  }

 private:
  friend struct wire::ByteBlock;

  // Holds the old bytes until the end of the statement, since an argument may point into them.
  struct Editing {
    std::string* operator->() const { return text; }
    std::string* text;
    std::shared_ptr<const ByteSpan> before;
  };
  Editing Edit();
  void Drop() noexcept;

  wire::ByteBlock* block_ = nullptr;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
