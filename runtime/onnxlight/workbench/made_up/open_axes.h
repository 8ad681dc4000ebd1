// The axes of a model's inputs that have no size yet, and what each seems to be for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/analysis/shapes/size.h"
#include "onnxlight/workbench/made_up_inputs.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Where the graph ties two axes together, the one that comes first here gives way.
enum class AxisRole : uint8_t {
  kMask,  // Of a decoder: as long as its cache and its new tokens together.
  kOther,
  kSamples,  // Perhaps of sound.
  kPast,     // The length of a decoder's cache.
  kTokens,
  kChannels,
  kImageSide,
  kVolumeSide,
  kBatch,
};

// Axes of one name are one of these.
struct OpenAxis {
  std::string symbol;  // Ours, since the model's names may be empty or look like formulas.
  std::string name;
  AxisRole role = AxisRole::kOther;
  std::optional<int64_t> usual_size;  // Where the other inputs suggest one.
};

struct InputAxes {
  const core::runtime::Port* port = nullptr;
  analysis::Sizes shape;  // Numbers, and the symbols of open axes.
  bool is_made_up = false;
};

struct OpenAxes {
  // The sizes of the axes in these roles, whether they are open or not.
  std::vector<analysis::Size> pasts;
  std::vector<analysis::Size> tokens;
  std::vector<analysis::Size> masks;
  std::vector<OpenAxis> axes;
  std::vector<InputAxes> inputs;  // The tensors that are given, and those to make up.
};

// Throws utils::BadInputError if the choice does not suit the model, or leaves a rank unknown.
OpenAxes FindOpenAxes(const core::runtime::RuntimeSession& session, const InputChoice& choice);

// Whether the name has that part, in any case.
bool Mentions(std::string_view name, std::initializer_list<std::string_view> parts);
bool IsSampleRate(std::string_view name);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
