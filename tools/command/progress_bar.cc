#include "tools/command/progress_bar.h"

#include <iostream>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/system/program.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr size_t kWidth = 30;

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_) std::cerr << kEraseLine;
}

void ProgressBar::Update(uint64_t done, uint64_t total) {
  if (Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(80);
  if (!wire::os::ErrorsGoToTerminal()) return;
  std::string line = std::string(kEraseLine) + label_ + " ";
  if (total != 0) {
    const auto filled = static_cast<size_t>(done * kWidth / total);
    line += "[" + std::string(filled, '#') + std::string(kWidth - filled, '.') + "] ";
  }
  std::cerr << line + analysis::SizeText(done) +
                   (total != 0 ? " of " + analysis::SizeText(total) : "");
  drawn_ = true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
