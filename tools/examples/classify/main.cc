// Says what photos show. The model is a classifier that was trained on ImageNet, such as ResNet-50.
#include <libexif/exif-data.h>
#include <onnxlight/core/session.h>
#include <onnxlight/cpu/cpu.h>
#include <onnxlight/text/text_format.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

namespace {

using namespace onnx::core::runtime;

// How such models see a photo: the middle of it, at this size, with these means and deviations.
constexpr double kMiddle = 0.875;
constexpr int64_t kSize = 224;
constexpr float kMean[] = {0.485F, 0.456F, 0.406F};
constexpr float kDeviation[] = {0.229F, 0.224F, 0.225F};

// Runs one ONNX node, given in protobuf's text format, on the values that the context holds.
void Run(const std::string& text, RuntimeContext& context) {
  onnx::NodeProto node;
  onnx::text::Merge(text, node);
  RunNode(node, context);
}

std::ifstream Open(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (file.peek() == EOF) throw std::runtime_error(path + ": cannot read it, or it is empty");
  return file;
}

std::vector<std::string> ReadLabels(const std::string& path) {
  std::ifstream file = Open(path);
  std::vector<std::string> labels;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);  // Windows editors add these two.
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) labels.push_back(line);
  }
  return labels;
}

// A camera stores a JPEG as its sensor lay, and notes how to turn it, with a number from 1 to 8.
int OrientationOf(const std::vector<uint8_t>& file) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(file.data(), static_cast<unsigned>(file.size())), exif_data_unref);
  if (exif == nullptr) return 1;
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size != 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

// Takes pixels as [row, column, color], and returns their upright middle as [1, color, row,
// column].
Tensor CropAndNormalize(const Tensor& image, int orientation) {
  const bool swaps_axes = orientation >= 5 && orientation <= 8;
  const bool flips_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool flips_columns =
      orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const int64_t height = image.dim(0);
  const int64_t width = image.dim(1);
  const auto shorter = static_cast<double>(std::min(height, width));
  const int64_t side = std::max<int64_t>(1, static_cast<int64_t>(shorter * kMiddle));

  Tensor square(kFloat, {1, 3, side, side});
  const uint8_t* pixels = image.Data<uint8_t>();
  float* out = square.MutableData<float>();
  for (int color = 0; color < 3; ++color) {
    for (int64_t y = 0; y < side; ++y) {
      for (int64_t x = 0; x < side; ++x) {
        int64_t row = (height - side) / 2 + (swaps_axes ? x : y);
        int64_t column = (width - side) / 2 + (swaps_axes ? y : x);
        if (flips_rows) row = height - 1 - row;
        if (flips_columns) column = width - 1 - column;
        const float value = static_cast<float>(pixels[(row * width + column) * 3 + color]) / 255;
        *out++ = (value - kMean[color]) / kDeviation[color];
      }
    }
  }
  return square;
}

Tensor ReadPhoto(const std::string& path, RuntimeContext& context) {
  std::ifstream stream = Open(path);
  const std::vector<uint8_t> file(std::istreambuf_iterator<char>(stream), {});
  context.Set("file", Tensor::Of({std::ssize(file)}, file));
  Run("op_type: 'ImageDecoder' input: 'file' output: 'image'", context);
  const Tensor image = context.Get("image").tensor();
  if (image.empty()) throw std::runtime_error(path + ": it is not an image, or it is damaged");

  context.Set("square", CropAndNormalize(image, OrientationOf(file)));
  context.Set("sizes", Tensor::Of<int64_t>({4}, {1, 3, kSize, kSize}));
  // These attributes make the bicubic filter of Pillow, with which most models were trained.
  Run(R"(op_type: 'Resize' input: ['square', '', '', 'sizes'] output: 'photo'
         attribute { name: 'mode' type: STRING s: 'cubic' }
         attribute { name: 'cubic_coeff_a' type: FLOAT f: -0.5 }
         attribute { name: 'antialias' type: INT i: 1 }
         attribute { name: 'exclude_outside' type: INT i: 1 })",
      context);
  return context.Get("photo").tensor();
}

void PrintBest(const Tensor& logits, const std::vector<std::string>& labels,
               RuntimeContext& context) {
  if (logits.size() != std::ssize(labels)) {
    throw std::runtime_error("the model has " + std::to_string(logits.size()) +
                             " classes, but there are " + std::to_string(labels.size()) +
                             " labels");
  }
  context.Set("logits", logits.Reshaped({logits.size()}));
  context.Set("count", Tensor::Of<int64_t>({1}, {std::min<int64_t>(3, logits.size())}));
  Run("op_type: 'Softmax' input: 'logits' output: 'all'", context);
  Run("op_type: 'TopK' input: ['all', 'count'] output: ['best', 'classes']", context);
  const auto best = context.Get("best").tensor().Values<float>();
  const auto classes = context.Get("classes").tensor().Values<int64_t>();
  for (size_t i = 0; i < best.size(); ++i) {
    const std::string& label = labels[static_cast<size_t>(classes[i])];
    std::cout << std::setw(8) << 100 * best[i] << "%  " << onnx::utils::Printable(label) << '\n';
  }
}

void Classify(const std::string& model, const std::string& labels_path,
              const std::vector<std::string>& paths) {
  const std::vector<std::string> labels = ReadLabels(labels_path);
  onnx::cpu::RegisterBackend();
  const RuntimeSession session = RuntimeSession::Load(model);
  RuntimeContext context;
  context.set_num_threads(-1);  // One for each CPU.

  for (const std::string& path : paths) {
    const Tensor photo = ReadPhoto(path, context);
    const NamedValues outputs = session.Run({{session.inputs().at(0).name, photo}}, context);
    std::cout << onnx::utils::Printable(path) << '\n';
    PrintBest(outputs.at(session.outputs().at(0).name).tensor(), labels, context);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::cerr << "usage: classify MODEL.onnx LABELS.txt PHOTO...\n";
    return 2;
  }
  try {
    std::cout << std::fixed << std::setprecision(2);
    Classify(argv[1], argv[2], {argv + 3, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
