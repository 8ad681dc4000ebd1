#include "onnxlight/cpu/convolution/block_source.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// The pixels that some positions read along one axis, as bands of neighbours. A dilation that is
// wider than the block leaves a band for each place of the kernel, and otherwise there is one.
struct Bands {
  Bands(const Sweep& sweep, IndexRange positions)
      : first(sweep.origin + positions.begin * sweep.stride),
        dilation(std::min(sweep.dilation, sweep.Span(positions.size()))),
        count(dilation < sweep.dilation ? sweep.reach : 1),
        length(sweep.Span(positions.size()) + (count == 1 ? (sweep.reach - 1) * dilation : 0)) {}

  int64_t first;
  int64_t dilation;  // Once the bands lie side by side.
  int64_t count;
  int64_t length;
};

// Copies pixels of the image, through the leading activation and into the job's precision.
class PixelCopier {
 public:
  PixelCopier(RuntimeContext& rt, const ConvolutionJob& job, int64_t channels, int64_t length)
      : job_(job), channels_(channels), length_(length) {
    if (job.has_pairs && !job.before.is_identity())
      activated_ = rt.Allocate(kFloat, {length, channels});
  }

  // From pixel `first` on, with zeros where the row has none. Returns the end of the copy.
  float* CopyPadded(const float* row, int64_t first, float* to) {
    const int64_t size = FloatsOf(job_, channels_);
    const int64_t begin = std::clamp<int64_t>(-first, 0, length_);
    const int64_t end =
        row != nullptr ? std::clamp(job_.columns.input - first, begin, length_) : begin;
    std::fill_n(to, begin * size, 0.0F);
    if (begin != end) Copy(row + (first + begin) * channels_, end - begin, to + begin * size);
    return std::fill_n(to + end * size, (length_ - end) * size, 0.0F);
  }

 private:
  void Copy(const float* from, int64_t count, float* to) {
    if (!job_.before.is_identity()) {
      float* activated = job_.has_pairs ? activated_.MutableData<float>() : to;
      Activate(job_.before, from, activated, count * channels_);
      from = activated;
    }
    if (job_.has_pairs) {
      PairNeighbours(from, channels_, channels_, count, to);
    } else if (from != to) {
      std::copy_n(from, count * channels_, to);
    }
  }

  const ConvolutionJob& job_;
  int64_t channels_;
  int64_t length_;
  Tensor activated_;
};

// Takes the places from a sweep at which all these positions read padding. Returns the others.
IndexRange Trim(Sweep& sweep, IndexRange positions) {
  const IndexRange places{sweep.PlacesInside(positions.end - 1).begin,
                          sweep.PlacesInside(positions.begin).end};
  sweep.origin += places.begin * sweep.dilation;
  sweep.reach = places.size();
  return places;
}

}  // namespace

BlockSource SourceOf(RuntimeContext& rt, ConvolutionJob job, const ConvolutionBlock& block,
                     int64_t channels, Tensor& buffer) {
  BlockSource source{
      {{0, job.planes.reach}}, {{0, job.rows.reach}}, {{0, job.columns.reach}}, job.x};
  const IndexRange plane{block.plane, block.plane + 1};
  if (job.has_finite_weights) {
    source.planes.range = Trim(job.planes, plane);
    source.rows.range = Trim(job.rows, block.rows);
    source.columns.range = Trim(job.columns, block.columns);
    if (job.planes.reach == 0 || job.rows.reach == 0 || job.columns.reach == 0) return source;
  }
  const Bands rows(job.rows, block.rows);
  const Bands columns(job.columns, block.columns);
  const int64_t first_plane = job.planes.origin + block.plane * job.planes.stride;
  const int64_t row_size = job.columns.input * channels;
  const int64_t plane_size = job.rows.input * row_size;
  const float* const image = job.x + block.image * job.planes.input * plane_size;
  const bool reads_padding = job.planes.ReadsPadding(plane) || job.rows.ReadsPadding(block.rows) ||
                             job.columns.ReadsPadding(block.columns);
  if (!reads_padding && job.before.is_identity() && !job.has_pairs) {
    source.origin =
        image + first_plane * plane_size + rows.first * row_size + columns.first * channels;
    source.planes.step = job.planes.dilation * plane_size;
    source.rows.step = job.rows.dilation * row_size;
    source.columns.step = job.columns.dilation * channels;
    source.row_step = job.rows.stride * row_size;
    source.column_step = job.columns.stride * channels;
    return source;
  }

  const int64_t pixel_size = FloatsOf(job, channels);
  const int64_t copied_row = columns.count * columns.length * pixel_size;
  buffer = rt.Allocate(kFloat, {job.planes.reach, rows.count, rows.length, copied_row});
  PixelCopier copier(rt, job, channels, columns.length);
  auto* to = buffer.MutableData<float>();
  for (int64_t place = 0; place < job.planes.reach; ++place) {
    const int64_t z = first_plane + place * job.planes.dilation;
    const int64_t height = z >= 0 && z < job.planes.input ? job.rows.input : 0;
    for (int64_t i = 0; i < rows.count * rows.length; ++i) {
      const int64_t y = rows.first + i / rows.length * job.rows.dilation + i % rows.length;
      const float* row = y >= 0 && y < height ? image + z * plane_size + y * row_size : nullptr;
      for (int64_t j = 0; j < columns.count; ++j) {
        to = copier.CopyPadded(row, columns.first + j * job.columns.dilation, to);
      }
    }
  }
  source.origin = buffer.Data<float>();
  source.planes.step = rows.count * rows.length * copied_row;
  source.rows.step = rows.dilation * copied_row;
  source.columns.step = columns.dilation * pixel_size;
  source.row_step = job.rows.stride * copied_row;
  source.column_step = job.columns.stride * pixel_size;
  return source;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
