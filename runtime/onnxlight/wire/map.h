#pragma once

#include <initializer_list>
#include <map>
#include <utility>

#include "onnxlight/wire/mirror.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
template <class Key, class Value>
struct MapAccess;
}

namespace ONNX_LIGHT_NAMESPACE::utils {

// A map field, with the API of protobuf's class of this name. It iterates in key order, so equal
// maps serialize to equal bytes.
template <class Key, class Value>
class Map {
  using Tree = std::map<Key, Value>;

 public:
  using key_type = Key;
  using mapped_type = Value;
  using value_type = std::pair<const Key, Value>;
  using size_type = size_t;
  using iterator = typename Tree::iterator;
  using const_iterator = typename Tree::const_iterator;

  constexpr Map() noexcept = default;
  template <class Iterator>
  Map(Iterator first, Iterator last) : Map() {
    if (first != last) insert(first, last);
  }
  Map(std::initializer_list<value_type> values) : Map(values.begin(), values.end()) {}
  Map(const Map& other) : Map(other.begin(), other.end()) {}
  Map(Map&& other) noexcept { swap(other); }
  Map& operator=(Map other) noexcept {
    swap(other);
    return *this;
  }
  ~Map() { clear(); }

  // These work as those of std::map do. Keys are in ascending order.
  size_t size() const { return Existing().size(); }
  bool empty() const { return size() == 0; }
  iterator begin() { return Existing().begin(); }
  iterator end() { return Existing().end(); }
  const_iterator begin() const { return Existing().begin(); }
  const_iterator end() const { return Existing().end(); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }

  // These look up a key. For one that is missing, at() throws std::out_of_range, and operator[]
  // adds a default value.
  iterator find(const Key& key) { return Existing().find(key); }
  const_iterator find(const Key& key) const { return Existing().find(key); }
  size_t count(const Key& key) const { return Existing().count(key); }
  bool contains(const Key& key) const { return count(key) != 0; }
  Value& at(const Key& key) { return Existing().at(key); }
  const Value& at(const Key& key) const { return Existing().at(key); }
  Value& operator[](const Key& key) { return Write()[key]; }

  // These add entries, and leave a key that is already there as it is.
  std::pair<iterator, bool> insert(const value_type& entry) { return Write().insert(entry); }
  template <class Iterator>
  void insert(Iterator first, Iterator last) {
    Write().insert(first, last);
  }
  void insert(std::initializer_list<value_type> values) { Write().insert(values); }
  template <class... Args>
  std::pair<iterator, bool> emplace(Args&&... args) {
    return Write().emplace(std::forward<Args>(args)...);
  }
  template <class... Args>
  std::pair<iterator, bool> try_emplace(const Key& key, Args&&... args) {
    return Write().try_emplace(key, std::forward<Args>(args)...);
  }

  // These remove entries, and invalidate only the iterators to those. clear() invalidates end()
  // too.
  size_t erase(const Key& key) { return stored_ != nullptr ? Write().erase(key) : 0; }
  iterator erase(iterator position) { return Write().erase(position); }
  void erase(iterator first, iterator last) {
    if (first != last) Write().erase(first, last);
  }
  void clear() noexcept { delete std::exchange(stored_, nullptr); }
  void swap(Map& other) noexcept { std::swap(stored_, other.stored_); }
  friend void swap(Map& a, Map& b) noexcept { a.swap(b); }

 private:
  friend struct wire::MapAccess<Key, Value>;

  // Its mirror is the list of entry messages that reflection shows.
  struct Stored : wire::MirrorSlot {
    Tree tree;
  };

  // Empty maps share one tree, which nothing writes to.
  static Tree& None() {
    static Tree none;
    return none;
  }
  const Tree& Existing() const {
    if (stored_ == nullptr) return None();
    stored_->BeforeRead();
    return stored_->tree;
  }
  Tree& Existing() { return stored_ != nullptr ? Write() : None(); }
  Stored& Allocated() { return stored_ != nullptr ? *stored_ : *(stored_ = new Stored); }
  Tree& Write() {
    Allocated().BeforeWrite();
    return stored_->tree;
  }

  Stored* stored_ = nullptr;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils

namespace ONNX_LIGHT_NAMESPACE::wire {

template <class Key, class Value>
struct MapAccess {
  using Map = utils::Map<Key, Value>;
  static MirrorSlot* MirrorOf(void* map) { return &static_cast<Map*>(map)->Allocated(); }
  static void Exchange(MirrorSlot& mirror, void* other_map) {
    static_cast<typename Map::Stored&>(mirror).tree.swap(
        static_cast<Map*>(other_map)->Allocated().tree);
  }
};

template <class Key, class Value>
constexpr MapTable MapTableFor(const MessageTable* entry) {
  using Map = utils::Map<Key, Value>;
  return {
      entry,
      [](void* map) { static_cast<Map*>(map)->clear(); },
      [](const void* map) { return static_cast<const Map*>(map)->size(); },
      [](const void* map, utils::FunctionRef<void(const void*, void*)> visit) {
        for (const auto& [key, value] : *static_cast<const Map*>(map)) {
          visit(&key, const_cast<Value*>(&value));
        }
      },
      [](void* map, const void* key) -> void* {
        return &((*static_cast<Map*>(map))[*static_cast<const Key*>(key)] = Value());
      },
      [](const void* map, const void* key) -> const void* {
        const Map& typed = *static_cast<const Map*>(map);
        const auto found = typed.find(*static_cast<const Key*>(key));
        return found != typed.end() ? &found->second : nullptr;
      },
      MapAccess<Key, Value>::MirrorOf,
      MapAccess<Key, Value>::Exchange,
  };
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
