// Splits text into words as uncased BERT models expect them: in lower case, and without accents.
#pragma once

#include <string>
#include <vector>

struct Word {
  std::string text;
  size_t characters = 0;
};

// A punctuation mark or a Chinese character is a word of its own. Throws if the text is not UTF-8.
std::vector<Word> SplitIntoWords(const std::string& text);
