#include "recording.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

Recording::Recording(const std::string& path, int rate) : path_(path), file_(path), mono_(512) {
  Check(file_.error() == 0, file_.strError());
  if (file_.samplerate() == rate) return;
  ratio_ = static_cast<double>(rate) / file_.samplerate();
  const auto supply = [](void* self, float** samples) {
    auto& recording = *static_cast<Recording*>(self);
    *samples = recording.mono_.data();
    return static_cast<long>(recording.ReadMono(recording.mono_));
  };
  int error = 0;
  resampler_.reset(src_callback_new(supply, SRC_SINC_FASTEST, 1, &error, this));
  Check(error == 0, src_strerror(error));
}

size_t Recording::Read(std::span<float> samples) {
  size_t count = 0;
  if (resampler_) {
    const auto wanted = static_cast<long>(samples.size());
    count =
        static_cast<size_t>(src_callback_read(resampler_.get(), ratio_, wanted, samples.data()));
    Check(src_error(resampler_.get()) == 0, src_strerror(src_error(resampler_.get())));
  } else {
    count = ReadMono(samples);
  }
  Check(file_.error() == 0, file_.strError());
  // A single NaN would stay in the model's state, and hide all later speech.
  const auto is_finite = [](float sample) { return std::isfinite(sample); };
  Check(std::ranges::all_of(samples.first(count), is_finite), "a sample is not a finite number");
  return count;
}

size_t Recording::ReadMono(std::span<float> samples) {
  const auto channels = static_cast<size_t>(file_.channels());
  frames_.resize(samples.size() * channels);
  const auto count = static_cast<size_t>(file_.readf(frames_.data(), std::ssize(samples)));
  for (size_t i = 0; i < count; ++i) {
    const float* frame = &frames_[i * channels];
    samples[i] = std::accumulate(frame, frame + channels, 0.0F) / static_cast<float>(channels);
  }
  return count;
}

void Recording::Check(bool condition, const std::string& problem) const {
  if (!condition) throw std::runtime_error(path_ + ": " + problem);
}
