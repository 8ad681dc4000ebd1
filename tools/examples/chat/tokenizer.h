// The byte-level BPE tokenizer of GPT-2 and SmolLM2, as a tokenizer.json describes it.
#pragma once

#include <re2/re2.h>

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

class Tokenizer {
 public:
  // Throws for a tokenizer of any other kind, whose ids would come out wrong.
  explicit Tokenizer(const nlohmann::json& file);

  // Throws if the text is not UTF-8.
  std::vector<int64_t> Encode(std::string_view text) const;
  // The bytes of one token. They may end in the middle of a character.
  std::string Decode(int64_t id) const;

 private:
  void EncodeWords(std::string_view text, std::vector<int64_t>& ids) const;
  void EncodeWord(std::string_view word, std::vector<int64_t>& ids) const;

  std::unordered_map<std::string, int64_t> ids_;
  std::unordered_map<int64_t, std::string> tokens_;
  // The place of each pair in the list of merges. Earlier pairs are merged first.
  std::map<std::pair<std::string, std::string>, size_t> ranks_;
  // Marks such as <|im_end|>, which are never cut up.
  std::unordered_map<std::string, int64_t> marks_;
  // Matches the marks, and single digits if the tokenizer keeps those apart.
  std::unique_ptr<RE2> separators_;
};
