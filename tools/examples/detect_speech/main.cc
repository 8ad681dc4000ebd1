// Prints where someone speaks in a recording, while it is being read. The model is Silero VAD.
#include <onnxlight/core/binding.h>
#include <onnxlight/cpu/cpu.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>
#include <string>

#include "recording.h"

namespace {

using namespace onnx::core::runtime;

// The model hears 32 ms at a time, after the last 4 ms of the window before.
constexpr int kRate = 16000;
constexpr int kWindow = 512;
constexpr int kOverlap = 64;

// Turns the probabilities of successive windows into stretches of speech. Times count samples.
class Segmenter {
 public:
  void Add(int64_t time, float probability) {
    if (probability >= kSpeech) {
      if (start_ == kNone) start_ = time;
      pause_ = kNone;
    } else if (probability < kSilence && start_ != kNone) {
      if (pause_ == kNone) pause_ = time;
      if (time - pause_ >= kShortestPause) End(pause_);
    }
  }

  void End(int64_t time) {
    if (start_ != kNone && time - start_ > kShortestSpeech) {
      std::cout << "speech from " << Seconds(start_) << " to " << Seconds(time) << " s"
                << std::endl;
    }
    start_ = pause_ = kNone;
  }

 private:
  // The values that Silero recommends. Between the first two, a window continues what came before.
  static constexpr float kSpeech = 0.5F;
  static constexpr float kSilence = 0.35F;
  static constexpr int64_t kShortestPause = kRate / 10;
  static constexpr int64_t kShortestSpeech = kRate / 4;
  static constexpr int64_t kNone = -1;

  static double Seconds(int64_t time) { return static_cast<double>(time) / kRate; }

  int64_t start_ = kNone;
  int64_t pause_ = kNone;
};

void Detect(const std::string& model, const std::string& sound, bool shows_probabilities) {
  onnx::cpu::RegisterBackend();
  const RuntimeSession session = RuntimeSession::Load(model);
  RuntimeContext context;

  std::array<float, kOverlap + kWindow> samples{};
  Binding binding(session);
  binding.SetInput("input", Tensor::Borrow(kFloat, {1, kOverlap + kWindow}, samples.data()));
  binding.SetInput("sr", Tensor::Of<int64_t>({}, {kRate}));
  binding.SetInput("state", Tensor::Of({2, 1, 128}, std::vector<float>(2 * 128)));
  binding.Carry("stateN", "state");

  Recording recording(sound, kRate);
  Segmenter segmenter;
  const std::span<float> window = std::span(samples).last(kWindow);
  int64_t time = 0;
  while (const size_t count = recording.Read(window)) {
    std::ranges::fill(window.subspan(count), 0.0F);
    binding.Run(context);
    const float probability = binding.output("output").tensor().Values<float>()[0];
    if (shows_probabilities) {
      std::cout << std::setprecision(6) << probability << std::endl;
    } else {
      segmenter.Add(time, probability);
    }
    std::ranges::copy(window.last(kOverlap), samples.begin());
    time += static_cast<int64_t>(count);
  }
  segmenter.End(time);
}

}  // namespace

int main(int argc, char** argv) {
  const bool shows_probabilities = argc == 4 && std::string(argv[3]) == "--probabilities";
  if (argc != 3 && !shows_probabilities) {
    std::cerr << "usage: detect_speech MODEL.onnx SOUND.wav [--probabilities]\n";
    return 2;
  }
  try {
    std::cout << std::fixed << std::setprecision(3);
    Detect(argv[1], argv[2], shows_probabilities);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
