// The context of a run: its settings for the caller, and its inputs and outputs for a kernel.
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

// Computes a whole node: it reads the inputs from the context, sets every output there, and throws
// if it cannot. If it is registered globally, several threads may call it at once.
using CustomKernelFn = std::function<void(const NodeProto&, RuntimeContext&)>;

// A run calls it after each node, on the thread that called Run. The time of a control-flow node
// leaves out that of its subgraphs.
using NodeProfiler = std::function<void(const NodeProto&, int64_t nanoseconds)>;

// A run or Prepare throws it when the context has been cancelled.
class ONNX_LIGHT_CORE_API RunCancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It means that a tensor would pass the memory limit, or that the machine has no memory for it.
class ONNX_LIGHT_CORE_API MemoryLimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Holds all that a run needs for itself: values, buffers, threads and settings. Keep it between
// runs, which then reuse its buffers. One thread may use it at a time, except where a member says
// otherwise. Tensors that came from it may outlive it.
class ONNX_LIGHT_CORE_API RuntimeContext {
 public:
  RuntimeContext();
  RuntimeContext(RuntimeContext&&) noexcept;
  RuntimeContext& operator=(RuntimeContext&&) noexcept;
  ~RuntimeContext();

  // Named values, for Run(rt) and RunNode. Inside a kernel, the node's own names come first.

  // Stores a value, in place of any of that name. Inside a kernel, it can set an output of the
  // node.
  void Set(std::string_view name, Value value);
  // Returns whether Get would find the name.
  bool Has(std::string_view name) const;
  // Returns a stored value, or throws a BadInputError. The reference lasts until that value is
  // replaced or erased. Inside a kernel, it can return an input or output of the node.
  const Value& Get(std::string_view name) const;
  // These drop one stored value if it exists, or all of them.
  void Erase(std::string_view name);
  void Clear();

  // Settings.

  // Makes all runs with this context call `fn` for the operator, even in a session that is already
  // prepared. It wins over global custom kernels, backends and the dispatch table.
  void RegisterCustomKernel(const std::string& domain, const std::string& op_type,
                            CustomKernelFn fn);
  // Sets the version of a domain for RunNode and for the session of a bare graph, which name none.
  // The default is the newest.
  void SetOpset(std::string_view domain, int version);
  // A session that this context prepares prefers the kernels for this device to those for the host,
  // and a run accepts inputs that lie on it. The default is the CPU.
  void set_device(symbolic::Device device);
  symbolic::Device device() const;
  // Gives the context a pool of this many threads, counting the caller's. The default is 1, and a
  // negative count means one for each available CPU.
  void set_num_threads(int count);
  // Makes the context use a pool that other contexts may share. Null means the calling thread
  // alone.
  void set_thread_pool(std::shared_ptr<utils::ThreadPool> pool);
  // Returns how many threads a parallel loop may use, which is at least 1.
  int num_threads() const;
  // Limits the bytes of this context's live tensors. The session's packed weights count too, but
  // are dropped to make room. Past the limit, a run throws MemoryLimitError. The default is 0,
  // which stands for the memory of the machine or container.
  void set_memory_limit(size_t bytes);
  // Returns the limit in force, which is never 0.
  size_t memory_limit() const;
  // Returns the most bytes that this context's tensors have taken at once, without packed weights.
  size_t peak_memory() const;
  // Makes runs call `profiler` after each node. An empty function turns that off.
  void set_profiler(NodeProfiler profiler);
  // Makes the current run and later ones throw RunCancelled, until Resume is called. Any thread may
  // call these two.
  void Cancel() noexcept;
  void Resume() noexcept;
  // Makes runs call `poll` each time that they check for a cancellation, which is very often and on
  // any of their threads. It may call Cancel, or throw RunCancelled.
  void set_poll(std::function<void()> poll);

  // For factories, which build the kernel of a node.

  // Returns the version of the current node's domain, or throws a BadModelError if the model
  // imports none. Outside of a node, it returns that of the default domain.
  int opset() const;
  // Returns the input if it is the same in every run, and otherwise null. To keep it, copy the
  // Tensor.
  const Tensor* ConstantInput(int index);
  // Promises that the kernel has made its own copy of this constant input, and will never ask for
  // the input while it runs. The session frees a constant when all its readers have promised that.
  void ReleaseConstantInput(int index);

  // For kernels. Those that name an input or output throw unless a node is current.

  // These count the node's inputs and outputs, including those that it skips with an empty name.
  int input_count() const;
  int output_count() const;
  // These return false for one that the node skips, and for an index past the last.
  bool HasInput(int index) const;
  bool HasOutput(int index) const;
  // These return an input, which lasts while the node runs. They throw a BadModelError if the node
  // lacks it, and Input also throws if it is no tensor.
  const Value& InputValue(int index) const;
  const Tensor& Input(int index) const;
  // Works like Input, but returns null if the node lacks the input.
  const Tensor* OptionalInput(int index) const;
  // Returns an input, and moves it out if no later node reads it. Do not ask for that input again.
  Value TakeInput(int index);
  // Returns the input if nothing else will read its elements, so that the kernel may write them.
  // Otherwise it returns null.
  Tensor* InputToOverwrite(int index);

  // Sets an output. If the node lacks that output, the value is dropped. A kernel must set all that
  // the node has, or the run fails.
  void SetOutput(int index, Value value);
  // Allocates an uninitialised tensor as Allocate does, and sets it as an output. The reference
  // lasts while the node runs. The tensor may be the caller's buffer, which is aligned only to its
  // elements.
  Tensor& Output(int index, DataType type, Shape shape);
  // Does the same for elements of type T, and returns their address.
  template <class T>
  T* Output(int index, const Shape& shape) {
    return Output(index, kTypeOf<T>, shape).template MutableData<T>();
  }
  // Works like Output, but may share the memory of an input of that type and size that no later
  // node reads. Use it if the kernel reads each input element before it writes the output at the
  // same place.
  Tensor& OutputInPlace(int index, DataType type, const Shape& shape);
  // Returns an uninitialised tensor that is aligned to 64 bytes, or throws MemoryLimitError. Take
  // all memory that grows with a model's shapes from here, so that it is reused and counted. The
  // tasks of a parallel loop may call it.
  Tensor Allocate(DataType type, Shape shape);
  // Does the same, and sets all bits to 0.
  Tensor Zeros(DataType type, Shape shape);

  // Calls work(begin, end) on ranges that cover [0, count), and waits for them. It uses several
  // threads if the loop is long enough; `cost` is roughly the number of simple operations for one
  // item. An exception from `work` is rethrown here, and a long loop throws RunCancelled when it is
  // cancelled.
  void ParallelFor(int64_t count, double cost,
                   utils::FunctionRef<void(int64_t begin, int64_t end)> work);
  // Calls task(index, thread) for each index below `count`, waits, and fails in the same way.
  // `thread` is below num_threads(), so it can select a scratch buffer.
  void ParallelTasks(int64_t count, utils::FunctionRef<void(int64_t index, int thread)> task);
  // Throws RunCancelled if the context is cancelled. Call it in a kernel's own long loops.
  void ThrowIfCancelled() const;

  // Internal: the part of the context that the session uses.
  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
