#include "onnxlight/wire/thread_pool.h"
#include "onnxlight/wire/transfer.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

class PoolCrew final : public Crew {
 public:
  explicit PoolCrew(int num_threads) : pool_(num_threads) {}
  int size() const override { return pool_.size(); }
  void ParallelFor(size_t count, Task task) override { pool_.ParallelFor(count, task); }

 private:
  utils::ThreadPool pool_;
};

}  // namespace

Crew* NewCrew(int32_t num_threads) { return new PoolCrew(num_threads); }

}  // namespace ONNX_LIGHT_NAMESPACE::wire
