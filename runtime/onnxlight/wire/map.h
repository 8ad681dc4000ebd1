#pragma once

#include <initializer_list>
#include <map>
#include <utility>

#include "onnxlight/wire/table.h"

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
  Map(Iterator first, Iterator last) : tree_(new Tree(first, last)) {}
  Map(std::initializer_list<value_type> values) : Map(values.begin(), values.end()) {}
  Map(const Map& other) : Map(other.begin(), other.end()) {}
  Map(Map&& other) noexcept { swap(other); }
  Map& operator=(Map other) noexcept {
    swap(other);
    return *this;
  }
  ~Map() { clear(); }

  size_t size() const { return tree_ != nullptr ? tree_->size() : 0; }
  bool empty() const { return size() == 0; }
  iterator begin() { return Existing().begin(); }
  iterator end() { return Existing().end(); }
  const_iterator begin() const { return Existing().begin(); }
  const_iterator end() const { return Existing().end(); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }

  iterator find(const Key& key) { return Existing().find(key); }
  const_iterator find(const Key& key) const { return Existing().find(key); }
  size_t count(const Key& key) const { return Existing().count(key); }
  bool contains(const Key& key) const { return count(key) != 0; }
  Value& at(const Key& key) { return Existing().at(key); }
  const Value& at(const Key& key) const { return Existing().at(key); }
  Value& operator[](const Key& key) { return Write()[key]; }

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

  size_t erase(const Key& key) { return tree_ != nullptr ? tree_->erase(key) : 0; }
  iterator erase(iterator position) { return tree_->erase(position); }
  void erase(iterator first, iterator last) {
    if (first != last) tree_->erase(first, last);
  }
  void clear() noexcept { delete std::exchange(tree_, nullptr); }
  void swap(Map& other) noexcept { std::swap(tree_, other.tree_); }
  friend void swap(Map& a, Map& b) noexcept { a.swap(b); }

 private:
  // Empty maps share one tree, which nothing writes to.
  Tree& Existing() const {
    static Tree none;
    return tree_ != nullptr ? *tree_ : none;
  }
  Tree& Write() { return tree_ != nullptr ? *tree_ : *(tree_ = new Tree); }

  Tree* tree_ = nullptr;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils

namespace ONNX_LIGHT_NAMESPACE::wire {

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
  };
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
