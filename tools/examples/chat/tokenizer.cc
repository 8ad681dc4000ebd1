#include "tokenizer.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace {

// The file spells each byte as one visible character. A visible byte of Latin-1 stands for itself,
// and the others are numbered from U+0100.
std::map<std::string, char> BytesByLetter() {
  std::map<std::string, char> bytes;
  int next_spare = 0x100;
  for (int byte = 0; byte < 256; ++byte) {
    const bool is_visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    const int code = is_visible ? byte : next_spare++;
    std::string letter(1, static_cast<char>(code));
    if (code >= 0x80) {
      letter = {static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 0x3F))};
    }
    bytes[letter] = static_cast<char>(byte);
  }
  return bytes;
}

std::string BytesOf(const std::string& token) {
  static const std::map<std::string, char> kBytes = BytesByLetter();
  std::string bytes;
  for (size_t at = 0; at < token.size();) {
    const size_t length = static_cast<unsigned char>(token[at]) < 0x80 ? 1 : 2;
    const auto found = kBytes.find(token.substr(at, length));
    if (found == kBytes.end()) throw std::runtime_error("a token is not spelled in bytes");
    bytes += found->second;
    at += length;
  }
  return bytes;
}

// Returns whether each digit is a word of its own.
bool CheckKind(const nlohmann::json& file) {
  const nlohmann::json& splitter = file.at("pre_tokenizer");
  const nlohmann::json steps = splitter.value("pretokenizers", nlohmann::json::array({splitter}));
  const nlohmann::json& last = steps.at(steps.size() - 1);
  const bool splits_digits = steps.size() == 2 && steps[0].value("individual_digits", false);
  const bool splits_words = last.at("type") == "ByteLevel" && last.value("use_regex", true) &&
                            !last.value("add_prefix_space", true);
  const nlohmann::json& model = file.at("model");
  const bool merges_pairs = model.contains("merges") && !model.value("ignore_merges", false);
  if (!splits_words || (steps.size() > 1 && !splits_digits) || !merges_pairs ||
      !file.at("normalizer").is_null()) {
    throw std::runtime_error("it is not a byte-level BPE tokenizer like that of GPT-2 or SmolLM2");
  }
  return splits_digits;
}

}  // namespace

Tokenizer::Tokenizer(const nlohmann::json& file) {
  std::string separators = CheckKind(file) ? R"(\pN|)" : "";
  for (const nlohmann::json& mark : file.at("added_tokens")) {
    if (mark.at("lstrip") || mark.at("rstrip") || mark.at("single_word")) {
      throw std::runtime_error("an added token depends on the spaces around it");
    }
    const std::string text = mark.at("content");
    const int64_t id = mark.at("id");
    marks_[text] = id;
    tokens_[id] = text;
    separators += RE2::QuoteMeta(text) + "|";
  }
  RE2::Options options;
  options.set_longest_match(true);
  separators_ = std::make_unique<RE2>("(" + separators + "$)", options);

  for (const auto& [token, id] : file.at("model").at("vocab").items()) {
    if (marks_.contains(token)) continue;
    ids_[BytesOf(token)] = id;
    tokens_[id] = BytesOf(token);
  }
  size_t rank = 0;
  for (const nlohmann::json& merge : file.at("model").at("merges")) {
    std::pair<std::string, std::string> pair;
    if (merge.is_array()) {
      pair = merge;
    } else {  // Older files have "left right".
      const std::string both = merge;
      pair = {both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1)};
    }
    ranks_[{BytesOf(pair.first), BytesOf(pair.second)}] = rank++;
  }
}

std::vector<int64_t> Tokenizer::Encode(std::string_view text) const {
  std::vector<int64_t> ids;
  while (!text.empty()) {
    re2::StringPiece match;  // At the latest, it is the empty end of the text.
    RE2::PartialMatch(text, *separators_, &match);
    const auto start = static_cast<size_t>(match.data() - text.data());
    EncodeWords(text.substr(0, start), ids);
    const std::string separator(match.data(), match.size());
    if (marks_.contains(separator)) {
      ids.push_back(marks_.at(separator));
    } else {
      EncodeWord(separator, ids);
    }
    text.remove_prefix(start + separator.size());
  }
  return ids;
}

void Tokenizer::EncodeWords(std::string_view text, std::vector<int64_t>& ids) const {
  // GPT-2's words: an English ending, or a run of letters, digits, other signs or spaces.
  static const std::string kSpace = R"(\t-\r\x{85}\pZ)";
  static const RE2 kWord(R"(^('s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^\pL\pN)" + kSpace + "]+|[" +
                         kSpace + "]+$|[" + kSpace + "])");
  // A run of spaces leaves its last one to the word that follows.
  static const RE2 kSpaces("^([" + kSpace + "]+)[" + kSpace + "][^" + kSpace + "]");
  while (!text.empty()) {
    std::string word;
    if (!RE2::PartialMatch(text, kSpaces, &word) && !RE2::PartialMatch(text, kWord, &word)) {
      throw std::runtime_error("the text is not UTF-8");
    }
    EncodeWord(word, ids);
    text.remove_prefix(word.size());
  }
}

void Tokenizer::EncodeWord(std::string_view word, std::vector<int64_t>& ids) const {
  std::vector<std::string> pieces;
  for (const char byte : word) {
    // A vocabulary may lack some bytes, such as rare control characters. Those are dropped.
    if (ids_.contains({byte})) pieces.push_back({byte});
  }
  constexpr size_t kNever = SIZE_MAX;
  const auto rank_at = [&](size_t i) {
    if (i + 1 == pieces.size()) return kNever;
    const auto merge = ranks_.find({pieces[i], pieces[i + 1]});
    return merge == ranks_.end() ? kNever : merge->second;
  };
  std::vector<size_t> ranks;  // Of each piece with the next.
  for (size_t i = 0; i < pieces.size(); ++i) ranks.push_back(rank_at(i));
  while (pieces.size() > 1) {
    const auto best = std::ranges::min_element(ranks);
    if (*best == kNever) break;
    const auto i = static_cast<size_t>(best - ranks.begin());
    pieces[i] += pieces[i + 1];
    pieces.erase(pieces.begin() + (best - ranks.begin()) + 1);
    ranks.erase(best + 1);
    ranks[i] = rank_at(i);
    if (i > 0) ranks[i - 1] = rank_at(i - 1);
  }
  for (const std::string& piece : pieces) ids.push_back(ids_.at(piece));
}

std::string Tokenizer::Decode(int64_t id) const {
  // Some models have more outputs than their tokenizer has tokens.
  return tokens_.contains(id) ? tokens_.at(id) : "";
}
