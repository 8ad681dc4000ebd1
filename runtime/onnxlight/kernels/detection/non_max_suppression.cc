#include <algorithm>
#include <cmath>
#include <optional>

#include "onnxlight/kernels/detection/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Each box as its low and high corner, in four floats.
Tensor SortedCorners(RuntimeContext& rt, const Tensor& boxes, bool centred) {
  Tensor corners = rt.Allocate(kFloat, boxes.shape());
  const auto* in = boxes.Data<float>();
  auto* out = corners.MutableData<float>();
  for (int64_t box = 0; box < boxes.size(); box += 4) {
    for (int64_t i = box; i < box + 2; ++i) {
      out[i] = centred ? in[i] - in[i + 2] / 2 : std::min(in[i], in[i + 2]);
      out[i + 2] = centred ? in[i] + in[i + 2] / 2 : std::max(in[i], in[i + 2]);
    }
  }
  return corners;
}

bool OverlapExceeds(const float* a, const float* b, float threshold) {
  const float height = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const float width = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  if (height <= 0 || width <= 0) return false;
  const float shared = height * width;
  const float both = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared;
  return both > 0 && shared / both > threshold;
}

struct Limits {
  int64_t most;
  float overlap;
  std::optional<float> score;
};

// Chooses among the boxes of one class, and returns how many it wrote to `chosen`.
int64_t Choose(const RuntimeContext& rt, const float* corners, std::span<const float> scores,
               const Limits& limits, int64_t* heap, int64_t* chosen) {
  int64_t* end = heap;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (!limits.score || scores[i] > *limits.score) *end++ = i;
  }
  const auto rank = [&](int64_t i) { return std::isnan(scores[i]) ? -HUGE_VALF : scores[i]; };
  const auto is_worse = [&](int64_t a, int64_t b) {
    return rank(a) != rank(b) ? rank(a) < rank(b) : a > b;
  };
  std::make_heap(heap, end, is_worse);
  int64_t count = 0;
  while (end != heap && count < limits.most) {
    rt.ThrowIfCancelled();
    std::pop_heap(heap, end--, is_worse);
    const auto hides = [&](int64_t box) {
      return OverlapExceeds(corners + 4 * *end, corners + 4 * box, limits.overlap);
    };
    if (std::none_of(chosen, chosen + count, hides)) chosen[count++] = *end;
  }
  return count;
}

class NonMaxSuppression final : public KernelBase {
 public:
  explicit NonMaxSuppression(Attributes& attrs) {
    const int64_t format = attrs.Int("center_point_box", 0);
    Require(format == 0 || format == 1, {"center_point_box is ", format, ", not 0 or 1"});
    centred_ = format == 1;
  }

  void Run(RuntimeContext& rt) override {
    const Tensor scores = InputAs<float>(rt, 1);
    RequireRank(scores, 3, "scores");
    const int64_t classes = scores.dim(1), boxes = scores.dim(2);
    RequireShape(rt.Input(0), {scores.dim(0), boxes, 4}, "boxes");
    const Limits limits = ReadLimits(rt, boxes);
    const Tensor corners = SortedCorners(rt, InputAs<float>(rt, 0), centred_);

    const int64_t groups = limits.most > 0 ? scores.dim(0) * classes : 0;
    // For each class of each image: a count, and then that many boxes.
    Tensor table = rt.Allocate(kInt64, {groups, limits.most + 1});
    const auto entry = [&](int64_t group) {
      return table.MutableData<int64_t>() + group * (limits.most + 1);
    };
    rt.ParallelFor(groups, 8 * static_cast<double>(boxes), [&](int64_t begin, int64_t end) {
      Tensor heap = rt.Allocate(kInt64, {boxes});
      for (int64_t group = begin; group < end; ++group) {
        *entry(group) = Choose(rt, corners.Data<float>() + group / classes * boxes * 4,
                               scores.Values<float>().subspan(group * boxes, boxes), limits,
                               heap.MutableData<int64_t>(), entry(group) + 1);
      }
    });
    int64_t total = 0;
    for (int64_t group = 0; group < groups; ++group) total += *entry(group);
    auto* out = rt.Output<int64_t>(0, {total, 3});
    for (int64_t group = 0; group < groups; ++group) {
      for (const int64_t box : std::span(entry(group) + 1, *entry(group))) {
        *out++ = group / classes;
        *out++ = group % classes;
        *out++ = box;
      }
    }
  }

 private:
  static Limits ReadLimits(const RuntimeContext& rt, int64_t boxes) {
    const auto is_given = [&](int input) { return rt.HasInput(input) && !rt.Input(input).empty(); };
    Limits limits{};
    if (is_given(2)) {
      limits.most =
          std::clamp<int64_t>(ReadInt(rt.Input(2), "max_output_boxes_per_class"), 0, boxes);
    }
    if (is_given(3)) limits.overlap = static_cast<float>(ReadReal(rt.Input(3), "iou_threshold"));
    Require(limits.overlap >= 0 && limits.overlap <= 1, {"iou_threshold is outside [0, 1]"});
    if (is_given(4)) limits.score = static_cast<float>(ReadReal(rt.Input(4), "score_threshold"));
    return limits;
  }

  bool centred_;
};

}  // namespace

void RegisterNonMaxSuppression() { Register<NonMaxSuppression>("NonMaxSuppression", {2, 5}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
