#include "onnxlight/cpu/convolution/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "onnxlight/core/report.h"
#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/panel_product.h"
#include "onnxlight/cpu/convolution/winograd_plan.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// With larger values the transforms could overflow where the direct sums do not.
constexpr float kMostSquares = 1e30F;

// The pixel that a position reads with a tap. Negative in the padding.
int64_t PixelRead(const Sweep& sweep, int64_t position, int64_t tap) {
  const int64_t pixel = sweep.origin + position * sweep.stride + tap * sweep.dilation;
  return pixel < sweep.input ? pixel : -1;
}

// That of the middle tap, or else the nearest to it that is no padding.
int64_t CentreOfWindow(const Sweep& sweep, int64_t position) {
  const int64_t middle = PixelRead(sweep, position, sweep.reach / 2);
  if (middle >= 0) return middle;
  const IndexRange inside = sweep.PlacesInside(position);
  if (inside.size() == 0) return -1;
  return PixelRead(sweep, position, std::clamp(sweep.reach / 2, inside.begin, inside.end - 1));
}

// The weights at each point, a panel and a piece at a time.
class PointWeights {
 public:
  PointWeights(const WinogradPlan& plan, const ConvolutionJob& job)
      : plan_(plan), job_(job), pieces_(plan.Pieces()), transforms_(plan.form) {}

  const std::vector<SumPiece>& pieces() const { return pieces_; }
  const WinogradTransforms& transforms() const { return transforms_; }

  static int64_t Step(const Panel& panel, const SumPiece& piece) {
    return WinogradPlan::Spread(piece.depth() * panel.width);
  }
  int64_t Size(const Panel& panel, const SumPiece& piece) const {
    return plan_.form.points() * Step(panel, piece);
  }
  // Of all pieces of the panels before that one.
  int64_t SizeBefore(int64_t panel) const {
    int64_t size = 0;
    for (int64_t i = 0; i < panel; ++i) {
      for (const SumPiece& piece : pieces_) size += Size(plan_.filters.panels[i], piece);
    }
    return size;
  }

  void Transform(const Panel& panel, const SumPiece& piece, float* to) const {
    const int64_t size = piece.channels.size() * panel.width;
    for (int64_t slice = piece.slices.begin; slice < piece.slices.end; ++slice, to += size) {
      transforms_.of_taps(plan_.form, TapsOf(panel, piece, slice).data(), size,
                          {to, Step(panel, piece)});
    }
  }

  // One of form.points() shares of what Transform reads first. It may be empty.
  std::span<const float> ShareOfTaps(const Panel& panel, const SumPiece& piece, int point) const {
    const int shares = plan_.form.is_square ? 4 : 1;
    const float* tap = TapsOf(panel, piece, piece.slices.begin)[point / shares];
    if (tap == nullptr) return {};
    const int64_t size = piece.channels.size() * panel.width / shares;
    return {tap + point % shares * size, static_cast<size_t>(size)};
  }

 private:
  std::array<const float*, TileForm::kMostTaps> TapsOf(const Panel& panel, const SumPiece& piece,
                                                       int64_t slice) const {
    const Filters& filters = plan_.filters;
    const int64_t row = piece.plane_tap * filters.kernel[1] + slice / plan_.segments;
    const int64_t column = slice % plan_.segments * plan_.form.column_taps;
    const int64_t count = plan_.form.row_taps() *
                          std::min<int64_t>(plan_.form.column_taps, filters.kernel[2] - column);
    std::array<const float*, TileForm::kMostTaps> taps{};
    for (int64_t i = 0; i < count; ++i) {
      const int64_t tap = row * filters.kernel[2] + column + i;
      taps[i] = filters.WeightsOf(job_, panel) +
                (tap * filters.group_inputs + piece.channels.begin) * panel.width;
    }
    return taps;
  }

  const WinogradPlan& plan_;
  const ConvolutionJob& job_;
  std::vector<SumPiece> pieces_;
  WinogradTransforms transforms_;
};

// Where the values of a task's tiles lie in its buffer.
struct TileLayout {
  TileLayout(int64_t tiles, int64_t points, int64_t length, int64_t first)
      : start(first),
        tile_step(length),
        point_step(WinogradPlan::Spread(tiles * length)),
        end(first + points * point_step) {}

  int64_t start;
  int64_t tile_step;
  int64_t point_step;
  int64_t end;
};

// What a thread's buffer holds, in this order.
struct TaskLayout {
  TaskLayout(const WinogradPlan& plan, const PointWeights& weights, int64_t tiles)
      : products(tiles, plan.form.points(), plan.widest,
                 WinogradPlan::Spread(plan.filters.group_inputs)) {
    int64_t deepest = 0;
    for (const SumPiece& piece : weights.pieces()) {
      const int64_t start = pixels.empty() ? products.end : pixels.back().end;
      pixels.emplace_back(tiles, plan.form.points(), piece.depth(), start);
      deepest = std::max(deepest, piece.depth());
    }
    const int64_t transformed = plan.form.points() * WinogradPlan::Spread(deepest * plan.widest);
    size = pixels.back().end + (plan.keeps_weights ? 0 : transformed);
  }

  TileLayout products;  // After a pixel of zeros.
  std::vector<TileLayout>
      pixels;  // Of each piece. The weights of one follow, unless they are kept.
  int64_t size;
};

// Some tiles, and some panels of one group, on one thread.
class TileTask {
 public:
  TileTask(const WinogradPlan& plan, const ConvolutionJob& job, const PointWeights& weights,
           const TaskLayout& layout, float* buffer)
      : plan_(plan),
        filters_(plan.filters),
        job_(job),
        weights_(weights),
        layout_(layout),
        buffer_(buffer) {
    std::fill_n(buffer, filters_.group_inputs, 0.0F);
  }

  // `kept` has the weights of these panels, or is null. Returns whether all tiles were even.
  bool Run(RuntimeContext& rt, IndexRange tiles, IndexRange panels, const float* kept) {
    even_.reserve(tiles.size());
    ConvolutionBlock tile = TileAt(tiles.begin, panels);
    int64_t column = tiles.begin % plan_.columns.count;
    for (int64_t index = tiles.begin; index < tiles.end; ++index, ++column) {
      if (column == plan_.columns.count) {
        column = 0;
        tile = TileAt(index, panels);
      }
      tile.columns = plan_.columns.Results(column);
      if (IsEven(tile, TransformPixels(tile))) {
        even_.push_back(tile);
      } else {
        ConvolveBlock(rt, filters_, job_, tile);
      }
    }
    for (int64_t index = panels.begin; index < panels.end && !even_.empty(); ++index) {
      const Panel& panel = filters_.panels[index];
      for (size_t piece = 0; piece < weights_.pieces().size(); ++piece) {
        AddProducts(index, piece, kept);
        if (kept != nullptr) kept += weights_.Size(panel, weights_.pieces()[piece]);
      }
      WriteResults(panel);
    }
    if (job_.after.kind != Activation::kClamp) ActivateResults();
    return std::ssize(even_) == tiles.size();
  }

 private:
  ConvolutionBlock TileAt(int64_t index, IndexRange panels) const {
    const int64_t row = index / plan_.columns.count;
    const int64_t plane = row / plan_.rows.count;
    return {.image = plane / job_.planes.positions,
            .plane = plane % job_.planes.positions,
            .rows = plan_.rows.Results(row % plan_.rows.count),
            .columns = plan_.columns.Results(index % plan_.columns.count),
            .panels = panels,
            .row_step = plan_.rows.step,
            .column_step = plan_.columns.step};
  }

  int64_t FirstResultOf(const ConvolutionBlock& tile) const {
    const int64_t row =
        (tile.image * job_.planes.output + tile.plane) * job_.rows.output + tile.rows.begin;
    return (row * job_.columns.output + tile.columns.begin) * filters_.outputs;
  }

  // A long signal waits for memory in its transforms, unless the products have fetched its results
  // and the pixels of the next task. This is a line's share of those for one point.
  std::span<const float> ShareOfSignal(int point) const {
    constexpr int kShares = 4;
    const ConvolutionBlock& last = even_.back();
    const int64_t first = FirstResultOf(even_.front());
    const int64_t results = FirstResultOf(last) + last.columns.size() * filters_.outputs - first;
    std::span<const float> all(job_.y + first, results);
    if (point >= kShares) {
      const int64_t next = std::min(last.columns.end, job_.columns.input);
      const int64_t pixels = std::min(results / filters_.outputs, job_.columns.input - next);
      all = std::span(RowOf(last, 0, 0) + next * filters_.inputs, pixels * filters_.inputs);
    }
    return all.subspan(all.size() / kShares * (point % kShares), all.size() / kShares);
  }

  PixelGrid EmptyGrid() const {
    PixelGrid grid;
    grid.zeros = buffer_;
    grid.slope = job_.before.is_identity() ? 1 : job_.before.alpha;
    grid.ahead = 2 * plan_.columns.span * filters_.inputs;
    return grid;
  }

  const float* RowOf(const ConvolutionBlock& tile, int64_t plane, int64_t row) const {
    if (plane < 0 || row < 0) return nullptr;
    const int64_t index = (tile.image * job_.planes.input + plane) * job_.rows.input + row;
    const int64_t first_input = filters_.panels[tile.panels.begin].first_input;
    return job_.x + index * job_.columns.input * filters_.inputs + first_input;
  }

  // Into the place of the next even tile. Returns the mean square of what it read.
  float TransformPixels(const ConvolutionBlock& tile) const {
    PixelGrid grid = EmptyGrid();
    float squares = 0;
    int64_t count = 0;
    for (size_t index = 0; index < layout_.pixels.size(); ++index) {
      const SumPiece& piece = weights_.pieces()[index];
      const int64_t plane = PixelRead(job_.planes, tile.plane, piece.plane_tap);
      if (plane < 0) continue;
      const TileLayout& place = layout_.pixels[index];
      float* to = buffer_ + place.start + std::ssize(even_) * place.tile_step;
      for (int64_t slice = piece.slices.begin; slice < piece.slices.end; ++slice) {
        const int64_t row_tap = slice < plan_.segments ? 0 : slice / plan_.segments;
        const int64_t column_tap = (slice - row_tap * plan_.segments) * plan_.form.column_taps;
        for (int i = 0; i < plan_.form.input_rows(); ++i) {
          grid.rows[i] = RowOf(tile, plane, PixelRead(job_.rows, tile.rows.begin, row_tap + i));
        }
        for (int j = 0; j < plan_.form.input_columns(); ++j) {
          grid.columns[j] =
              PixelRead(job_.columns, tile.columns.begin, column_tap + j) * filters_.inputs;
        }
        squares += weights_.transforms().of_pixels(grid, piece.channels, {to, place.point_step});
        to += piece.channels.size();
      }
      count += piece.depth() * plan_.form.points();
    }
    return squares <= kMostSquares ? squares / static_cast<float>(std::max<int64_t>(count, 1))
                                   : Activation::kInfinity;
  }

  // The rounding error of each result grows with the root mean square of the whole tile. So the
  // pixel at the centre of each window must have a channel of at least a sixteenth of that.
  bool IsEven(const ConvolutionBlock& tile, float mean_square) const {
    if (mean_square == Activation::kInfinity) return false;
    const int64_t plane = CentreOfWindow(job_.planes, tile.plane);
    PixelGrid centres = EmptyGrid();
    int64_t rows = 0;
    int64_t columns = 0;
    for (int64_t i = tile.rows.begin; i < tile.rows.end; i += tile.row_step) {
      centres.rows[rows++] = RowOf(tile, plane, CentreOfWindow(job_.rows, i));
    }
    for (int64_t j = tile.columns.begin; j < tile.columns.end; j += tile.column_step) {
      centres.columns[columns++] = CentreOfWindow(job_.columns, j) * filters_.inputs;
    }
    return weights_.transforms().all_reach(centres, rows, columns, filters_.group_inputs,
                                           mean_square / (16 * 16));
  }

  // Lists the tiles for which a piece lies in no plane of padding.
  void ListTiles(size_t piece) {
    x_offsets_.clear();
    y_offsets_.clear();
    for (int64_t i = 0; i < std::ssize(even_); ++i) {
      if (PixelRead(job_.planes, even_[i].plane, weights_.pieces()[piece].plane_tap) < 0) continue;
      x_offsets_.push_back(i * layout_.pixels[piece].tile_step);
      y_offsets_.push_back(i * layout_.products.tile_step);
    }
  }

  void AddProducts(int64_t panel_index, size_t piece_index, const float* kept) {
    constexpr int64_t kRun = 0;
    const std::vector<SumPiece>& pieces = weights_.pieces();
    const Panel& panel = filters_.panels[panel_index];
    const SumPiece& piece = pieces[piece_index];
    const TileLayout& pixels = layout_.pixels[piece_index];
    const TileLayout& products = layout_.products;
    ListTiles(piece_index);
    const bool starts_all_sums = piece_index == 0 && x_offsets_.size() == even_.size();
    if (piece_index == 0 && !starts_all_sums)
      std::fill(buffer_ + products.start, buffer_ + products.end, 0.0F);
    if (x_offsets_.empty()) return;

    float* const transformed = buffer_ + layout_.pixels.back().end;
    if (kept == nullptr) weights_.Transform(panel, piece, transformed);
    const bool is_last = piece_index + 1 == pieces.size();
    const Panel& next_panel =
        filters_.panels[(panel_index + (is_last ? 1 : 0)) % std::ssize(filters_.panels)];
    const SumPiece& next_piece = pieces[is_last ? 0 : piece_index + 1];
    const bool fetches_signal = kept != nullptr && !plan_.form.is_square &&
                                job_.rows.input * job_.planes.input == 1 && panel_index == 0 &&
                                piece_index == 0;
    PanelProduct product{.x = buffer_ + pixels.start,
                         .x_offsets = x_offsets_,
                         .runs = {&kRun, 1},
                         .run_length = piece.depth(),
                         .weights = kept != nullptr ? kept : transformed,
                         .width = panel.width,
                         .channels = panel.width,
                         .y = buffer_ + products.start,
                         .y_offsets = y_offsets_.data(),
                         .is_y_cached = true};
    for (int point = 0; point < plan_.form.points(); ++point) {
      if (!starts_all_sums) product.addend = product.y;
      if (kept == nullptr) product.ahead = weights_.ShareOfTaps(next_panel, next_piece, point);
      if (fetches_signal) product.ahead = ShareOfSignal(point);
      Multiply(product);
      product.x += pixels.point_step;
      product.y += products.point_step;
      product.weights += PointWeights::Step(panel, piece);
    }
  }

  void WriteResults(const Panel& panel) const {
    const int64_t row_size = job_.columns.output * filters_.outputs;
    ResultGrid results{};
    results.row_step = plan_.rows.step * row_size;
    results.column_step = plan_.columns.step * filters_.outputs;
    results.channels = panel.channels;
    results.bias = filters_.BiasOf(panel);
    results.clamp = job_.after.kind == Activation::kClamp ? job_.after : Activation();
    Points products{buffer_ + layout_.products.start, layout_.products.point_step};
    for (const ConvolutionBlock& tile : even_) {
      const int64_t first = FirstResultOf(tile) + panel.first_output;
      results.y = job_.y + first;
      results.addend = job_.addend != nullptr ? job_.addend + first : nullptr;
      results.rows = plan_.rows.CountOf(tile.rows);
      results.columns = plan_.columns.CountOf(tile.columns);
      weights_.transforms().of_products(plan_.form, products, results);
      products.data += layout_.products.tile_step;
    }
  }

  // Neighbours in a row go together.
  void ActivateResults() const {
    for (size_t i = 0; i < even_.size();) {
      ConvolutionBlock block = even_[i];
      while (++i < even_.size() && block.column_step == 1 &&
             even_[i].columns.begin == block.columns.end &&
             even_[i].rows.begin == block.rows.begin && even_[i].plane == block.plane &&
             even_[i].image == block.image) {
        block.columns.end = even_[i].columns.end;
      }
      ActivateBlock(filters_, job_, block);
    }
  }

  const WinogradPlan& plan_;
  const Filters& filters_;
  const ConvolutionJob& job_;
  const PointWeights& weights_;
  const TaskLayout& layout_;
  float* buffer_;
  std::vector<ConvolutionBlock> even_;
  std::vector<int64_t> x_offsets_;
  std::vector<int64_t> y_offsets_;
};

// How many parts the tiles and the panels have.
struct TileSplit {
  TileSplit(const WinogradPlan& plan, int64_t threads)
      : blocks(CeilDiv(plan.tiles, plan.most_tiles)), panels(plan.filters.groups()) {
    // Fewer tiles leave the multipliers idle.
    constexpr int64_t kLeastTiles = 6;
    constexpr double kLeastCost = 3e5;
    if (blocks * panels % threads == 0 || plan.Cost() < 2 * kLeastCost) return;
    // Threads that split the panels all transform the pixels; those that split these, the weights.
    const int64_t panel_count = panels > 1 ? panels : std::ssize(plan.filters.panels);
    if (plan.keeps_weights || blocks >= 4 * threads || panel_count == 1) {
      blocks =
          std::max(blocks, std::min(CeilDiv(blocks, threads) * threads, plan.tiles / kLeastTiles));
    }
    while (blocks * panels % threads != 0 && blocks * panels < 4 * threads && panels < panel_count)
      ++panels;
  }

  int64_t blocks;
  int64_t panels;
};

}  // namespace

bool Winograd::Suits(const Filters& filters) {
  return filters.is_contiguous && filters.kernel[2] >= 3 && filters.steps_by_one[2] &&
         filters.group_inputs >= 16 && filters.outputs >= 16 * filters.groups();
}

bool Winograd::Pays(const Filters& filters, const ConvolutionJob& job, double speed) {
  // An uneven tile may have to copy all pixels between its results.
  constexpr int64_t kMostSpacing = 64;
  if (!Suits(filters)) return false;
  const WinogradPlan plan(filters, job, WinogradPlan::MayKeepWeights(filters));
  if (plan.most_tiles == 0 || plan.rows.step * plan.columns.step > kMostSpacing) return false;
  if (plan.form.is_square && !job.before.is_identity()) return false;
  const auto pixels =
      static_cast<double>(job.batch * job.planes.output * job.rows.output * job.columns.output);
  constexpr double kMostShare = 0.9;
  return plan.Cost() * speed < kMostShare * pixels * static_cast<double>(filters.weight_count());
}

// A sample must show that not just a few of them make up the squares.
bool Winograd::AreEven(const Filters& filters, const float* weights, double squares) {
  constexpr int64_t kSamples = 512;
  constexpr int64_t kLeastReaching = 4;
  if (!(squares <= kMostSquares)) return false;
  const int64_t count = filters.weight_count();
  const double least = squares / static_cast<double>(count) / 4;
  const int64_t step = count / kSamples | 1;  // Odd, so that it visits all columns of a panel.
  int64_t reaching = 0;
  for (int64_t i = 0; i < count && reaching < kLeastReaching; i += step) {
    if (static_cast<double>(weights[i]) * weights[i] >= least) ++reaching;
  }
  return reaching == kLeastReaching;
}

std::shared_ptr<const Tensor> Winograd::KeptWeights(RuntimeContext& rt, const Filters& filters,
                                                    const ConvolutionJob& job) const {
  if (!WinogradPlan::MayKeepWeights(filters)) return nullptr;
  const std::lock_guard lock(mutex_);
  auto& kept_form = kept_[WinogradPlan::FormOf(filters).is_square ? 1 : 0];
  if (kept_form) return kept_form->Get();
  const WinogradPlan plan(filters, job, true);
  const PointWeights weights(plan, job);
  const int64_t size = weights.SizeBefore(std::ssize(filters.panels));
  kept_form.emplace(rt, Packing{.bytes = static_cast<size_t>(size) * sizeof(float)}, [&] {
    Tensor kept(kFloat, {size});
    rt.ParallelTasks(std::ssize(filters.panels), [&](int64_t index, int /*thread*/) {
      float* to = kept.MutableData<float>() + weights.SizeBefore(index);
      for (const SumPiece& piece : weights.pieces()) {
        weights.Transform(filters.panels[index], piece, to);
        to += weights.Size(filters.panels[index], piece);
      }
    });
    return kept;
  });
  return kept_form->Get();
}

bool Winograd::TryConvolve(RuntimeContext& rt, const Filters& filters,
                           const ConvolutionJob& job) const {
  const std::shared_ptr<const Tensor> kept = KeptWeights(rt, filters, job);
  const WinogradPlan plan(filters, job, kept != nullptr);
  const PointWeights weights(plan, job);
  const TileSplit split(plan, rt.num_threads());
  const TaskLayout layout(plan, weights, CeilDiv(plan.tiles, split.blocks));
  const int64_t tasks = split.blocks * split.panels;
  const bool has_spare_threads = tasks < rt.num_threads();
  Tensor buffers;
  try {
    buffers = rt.Allocate(kFloat, {has_spare_threads ? tasks : rt.num_threads(), layout.size});
  } catch (const MemoryLimitError&) {
    CountFallback(rt, "the memory limit leaves no room for Winograd's method");
    return false;
  }
  std::atomic<bool> are_all_even = true;
  rt.ParallelTasks(tasks, [&](int64_t task, int thread) {
    float* buffer =
        buffers.MutableData<float>() + (has_spare_threads ? task : thread) * layout.size;
    const IndexRange tiles = PartOf(plan.tiles, split.blocks, task / split.panels);
    const IndexRange panels = PartOf(std::ssize(filters.panels), split.panels, task % split.panels);
    const float* own =
        kept != nullptr ? kept->Data<float>() + weights.SizeBefore(panels.begin) : nullptr;
    if (!TileTask(plan, job, weights, layout, buffer).Run(rt, tiles, panels, own))
      are_all_even = false;
  });
  if (!are_all_even) CountFallback(rt, "some tiles are too uneven for Winograd's method");
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
