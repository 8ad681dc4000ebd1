#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "onnxlight/core/kernel.h"
#include "onnxlight/core/value.h"
#include "onnxlight/wire/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::utils {
class ThreadPool;
}

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Runs a whole node at once.
using CustomKernelFn = std::function<void(const NodeProto&, RuntimeContext&)>;
// Hears of each node as it ends. The time of a control-flow node leaves out that of its subgraphs.
using NodeProfiler = std::function<void(const NodeProto&, int64_t nanoseconds)>;

class ONNX_LIGHT_CORE_API RunCancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class ONNX_LIGHT_CORE_API MemoryLimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// All that belongs to one run at a time: values, buffers, threads and settings. Keep it between
// runs, which then allocate nothing anew. One thread may use it, except where a member says more.
class ONNX_LIGHT_CORE_API RuntimeContext {
 public:
  RuntimeContext();
  RuntimeContext(RuntimeContext&&) noexcept;
  RuntimeContext& operator=(RuntimeContext&&) noexcept;
  ~RuntimeContext();

  // Named values. While a node runs, the names of its inputs and outputs come first.

  void Set(std::string_view name, Value value);
  bool Has(std::string_view name) const;
  // Throws if there is none.
  const Value& Get(std::string_view name) const;
  void Erase(std::string_view name);
  void Clear();

  // Settings.

  // Wins over global custom kernels and the table, for runs with this context.
  void RegisterCustomKernel(const std::string& domain, const std::string& op_type,
                            CustomKernelFn fn);
  // The version that RunNode and the session of a bare graph assume. The default is the newest.
  void SetOpset(std::string_view domain, int version);
  // A session that this context prepares prefers this device's entries to the host's.
  void set_device(symbolic::Device device);
  symbolic::Device device() const;
  // 1 by default. Negative: one for each CPU available.
  void set_num_threads(int count);
  void set_thread_pool(std::shared_ptr<utils::ThreadPool> pool);
  int num_threads() const;
  // Caps the bytes of this context's live tensors and of the session's packed weights. 0, the
  // default, stands for the memory of the machine or container. Past it, Allocate throws
  // MemoryLimitError.
  void set_memory_limit(size_t bytes);
  // The limit in force, which is never 0.
  size_t memory_limit() const;
  size_t peak_memory() const;
  void set_profiler(NodeProfiler profiler);
  // From any thread. Runs throw RunCancelled, now and later, until Resume.
  void Cancel() noexcept;
  void Resume() noexcept;
  // Is called wherever a run looks for a cancellation, so very often and on any of its threads. It
  // may call Cancel, or throw RunCancelled.
  void set_poll(std::function<void()> poll);

  // For factories.

  // The version of the node's domain.
  int opset() const;
  // The input if it is the same in every run, or null. A copy of it may be kept.
  const Tensor* ConstantInput(int index);
  // Promises that the kernel never asks for this constant input while it runs, having packed its
  // own form of it. When all its readers have said so, it is freed.
  void ReleaseConstantInput(int index);

  // For kernels.

  int input_count() const;
  int output_count() const;
  // False past the end, and for a skipped one.
  bool HasInput(int index) const;
  bool HasOutput(int index) const;
  // These throw for an input that the node does not have.
  const Value& InputValue(int index) const;
  const Tensor& Input(int index) const;
  const Tensor* OptionalInput(int index) const;
  // Moves the value out if no later node reads it; the input must not be used again.
  Value TakeInput(int index);
  // The input if the kernel may write its elements, as nothing else will read them; or null.
  Tensor* InputToOverwrite(int index);

  // An output that the node does not have may be set, and is dropped.
  void SetOutput(int index, Value value);
  // Allocates and sets an output. The reference lasts while the node runs. It may be the caller's
  // buffer, which is aligned only to its elements.
  Tensor& Output(int index, DataType type, Shape shape);
  template <class T>
  T* Output(int index, const Shape& shape) {
    return Output(index, kTypeOf<T>, shape).template MutableData<T>();
  }
  // Like Output, but it may share the buffer of an input of that type and size that no later node
  // reads. For kernels that read each element before they write the one at its place.
  Tensor& OutputInPlace(int index, DataType type, const Shape& shape);
  // An uninitialised tensor, aligned to 64 bytes. Take all memory that grows with a model's shapes
  // from here, so that it is reused and counted. The tasks of a parallel loop may call it.
  Tensor Allocate(DataType type, Shape shape);
  Tensor Zeros(DataType type, Shape shape);

  // Calls work(begin, end) on ranges that cover [0, count), on several threads if it pays. `cost`
  // is roughly the number of simple operations for one item.
  void ParallelFor(int64_t count, double cost,
                   utils::FunctionRef<void(int64_t begin, int64_t end)> work);
  // Calls task(index, thread) for each index; `thread` is below num_threads().
  void ParallelTasks(int64_t count, utils::FunctionRef<void(int64_t index, int thread)> task);
  // For a kernel's own long loops; the parallel ones do it themselves.
  void ThrowIfCancelled() const;

  // The session's part of the context.
  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
