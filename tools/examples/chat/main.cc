// Chats with a language model. Each line of the input is one message, and gets one answer.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>

#include "decoder.h"
#include "tokenizer.h"

namespace {

namespace fs = std::filesystem;

constexpr int kLongestAnswer = 256;  // In tokens. A small model may never come to an end.

std::string ReadAll(std::istream& stream) { return {std::istreambuf_iterator<char>(stream), {}}; }

// Returns what `use` makes of a JSON file. An error names the file.
template <class Use>
auto ReadJson(const fs::path& path, Use use) {
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot open it");
    return use(nlohmann::json::parse(file));
  } catch (const std::exception& error) {
    throw std::runtime_error(path.string() + ": " + error.what());
  }
}

Tokenizer ReadTokenizer(const fs::path& folder) {
  return ReadJson(folder / "tokenizer.json", [](const auto& file) { return Tokenizer(file); });
}

// onnxruntime-genai's builder leaves this size open in the model, and notes it in a file beside it.
int64_t ReadHeadSize(const fs::path& model) {
  const fs::path path = model.parent_path() / "genai_config.json";
  if (!fs::exists(path)) return 0;
  return ReadJson(path, [](const nlohmann::json& file) -> int64_t {
    return file.at("model").at("decoder").at("head_size");
  });
}

// A chat template is a Jinja program. Chat() writes the turns of the common ChatML templates by
// itself, and only needs the system turn with which this one starts a chat, if there is one.
std::string ReadSystemTurn(const fs::path& folder) {
  std::ifstream file(folder / "chat_template.jinja", std::ios::binary);
  std::string program = ReadAll(file);
  if (!file) {
    program = ReadJson(folder / "tokenizer_config.json", [](const nlohmann::json& config) {
      return config.at("chat_template").get<std::string>();
    });
  }
  if (program.find("<|im_start|>assistant") == std::string::npos) {
    throw std::runtime_error(folder.string() + ": the chat template is not in the ChatML format");
  }
  std::string message;
  if (!RE2::PartialMatch(program, R"(<\|im_start\|>system(?:\r?\n|\\n)([^{}+]*?)<\|im_end\|>)",
                         &message)) {
    return "";
  }
  return "<|im_start|>system\n" + message + "<|im_end|>\n";
}

// Prints what the model wrote. Of the control characters, only line breaks and tabs get through.
void Print(std::string_view text) {
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\n\t"), text.size());
    std::cout << onnx::utils::Printable(text.substr(0, end)) << text.substr(end, 1);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  std::cout.flush();
}

// The next token may complete a character of several bytes, so such a last character must wait.
size_t CompleteBytes(std::string_view text) {
  size_t end = text.size();
  while (end > 0 && (text[end - 1] & 0xC0) == 0x80) --end;
  if (end > 0 && (text[end - 1] & 0x80) != 0) --end;
  return end;
}

void Chat(const fs::path& model, const fs::path& folder) {
  const Tokenizer tokenizer = ReadTokenizer(folder);
  const int64_t end_of_turn = tokenizer.Encode("<|im_end|>").at(0);
  std::string prompt = ReadSystemTurn(folder);
  Decoder decoder(model.string(), ReadHeadSize(model));

  for (std::string line; std::getline(std::cin, line);) {
    if (line.ends_with('\r')) line.pop_back();
    prompt += "<|im_start|>user\n" + line + "<|im_end|>\n<|im_start|>assistant\n";

    std::string unprinted;
    int64_t token = decoder.Append(tokenizer.Encode(prompt));
    for (int count = 0; token != end_of_turn && count < kLongestAnswer; ++count) {
      unprinted += tokenizer.Decode(token);
      const size_t complete = CompleteBytes(unprinted);
      Print(unprinted.substr(0, complete));
      unprinted.erase(0, complete);
      token = decoder.Append({&token, 1});
    }
    Print(unprinted + "\n");
    prompt = "<|im_end|>\n";  // The cache holds all that came before.
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: chat MODEL.onnx TOKENIZER_FOLDER\n"
                 "       chat --ids TOKENIZER_FOLDER   (prints the token ids of the input)\n";
    return 2;
  }
  try {
    if (std::string_view(argv[1]) == "--ids") {
      for (const int64_t id : ReadTokenizer(argv[2]).Encode(ReadAll(std::cin))) {
        std::cout << id << '\n';
      }
    } else {
      Chat(argv[1], argv[2]);
    }
  } catch (const std::exception& error) {
    std::cerr << onnx::utils::Printable(error.what()) << '\n';
    return 1;
  }
}
