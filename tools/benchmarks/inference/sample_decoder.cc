// Times the decoder in the folder FILE on request. A line "PAST TOKENS STEPS" on its input asks for
// that many steps of that many tokens each, after a context of PAST. The answer is the median
// milliseconds of a step, and OUTPUT then holds the last logits. WORK is "onnxlight", or "floats"
// for float activations.
#include <algorithm>
#include <numeric>

#include "onnxlight/core/binding.h"
#include "onnxlight/cpu/cpu.h"
#include "tools/benchmarks/sample.h"

namespace {

using namespace ONNX_LIGHT_NAMESPACE;
using namespace core::runtime;

// The first two inputs are the tokens and their mask. The caches follow them, and the logits.
class Decoder {
 public:
  explicit Decoder(const sample::Arguments& arguments)
      : session_(Load(arguments)), binding_(session_) {
    context_.set_num_threads(arguments.threads);
    for (size_t i = 2; i < session_.inputs().size(); ++i) binding_.Carry(i - 1, i);
  }

  void Rewind(int64_t past) {
    for (size_t i = 2; i < session_.inputs().size(); ++i) {
      const auto& sizes = session_.inputs()[i].type->tensor_type().shape();
      const Shape shape{1, sizes.dim(1).dim_value(), past, sizes.dim(3).dim_value()};
      Tensor cache = context_.Allocate(kFloat, shape);
      std::ranges::fill(cache.MutableValues<float>(), 0.5F);
      binding_.SetInput(i, std::move(cache));
    }
    length_ = past;
  }

  void Step(int64_t count) {
    Tensor tokens = context_.Allocate(kInt64, {1, count});
    std::iota(tokens.MutableData<int64_t>(), tokens.MutableData<int64_t>() + count, length_);
    length_ += count;
    Tensor mask = context_.Allocate(kInt64, {1, length_});
    std::ranges::fill(mask.MutableValues<int64_t>(), 1);
    binding_.SetInput(size_t{0}, std::move(tokens));
    binding_.SetInput(1, std::move(mask));
    binding_.Run(context_);
  }

  const Tensor& logits() const { return binding_.output("logits").tensor(); }

 private:
  static RuntimeSession Load(const sample::Arguments& arguments) {
    RuntimeSession session = RuntimeSession::Load(arguments.file + "/model.onnx");
    session.SetBackends({cpu::TunedBackendWith({.float_activations = arguments.work == "floats"})});
    return session;
  }

  RuntimeContext context_;
  RuntimeSession session_;
  Binding binding_;
  int64_t length_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  const sample::Arguments arguments(argc, argv);
  Decoder decoder(arguments);
  for (int64_t past = 0, tokens = 0, steps = 0; std::cin >> past >> tokens >> steps;) {
    decoder.Rewind(past);
    std::vector<double> times(static_cast<size_t>(steps));
    for (double& time : times) time = sample::Milliseconds([&] { decoder.Step(tokens); });
    const Tensor& logits = decoder.logits();
    std::ofstream(arguments.output, std::ios::binary)
        .write(static_cast<const char*>(logits.bytes()),
               static_cast<std::streamsize>(logits.byte_size()));
    std::ranges::sort(times);
    std::cout << times[times.size() / 2] << std::endl;
  }
} catch (const std::exception& error) {
  sample::Require(false, error.what());
}
