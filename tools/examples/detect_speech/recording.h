// Reads a sound file or a pipe as one channel at a given rate, whatever the file has.
#pragma once

#include <samplerate.h>

#include <memory>
#include <sndfile.hh>
#include <span>
#include <string>
#include <vector>

class Recording {
 public:
  // The path "-" is the standard input.
  Recording(const std::string& path, int rate);
  Recording(const Recording&) = delete;  // The resampler points to this object.

  // Returns how many samples it has read. They fill the span until the recording ends.
  size_t Read(std::span<float> samples);

 private:
  size_t ReadMono(std::span<float> samples);
  void Check(bool condition, const std::string& problem) const;

  std::string path_;
  SndfileHandle file_;
  double ratio_ = 1;
  std::vector<float> frames_;  // With all channels.
  std::vector<float> mono_;    // At the file's rate.
  std::unique_ptr<SRC_STATE, decltype(&src_delete)> resampler_{nullptr, src_delete};
};
