// A session that behaves as onnxruntime's does, for the C API and the Python package. ClassOf tells
// the class of any error from here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/session.h"
#include "onnxlight/workbench/hosted/error_class.h"
#include "onnxlight/workbench/hosted/settings.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// It is prepared from the start, and any thread may call any member at any time.
class ONNX_LIGHT_WORKBENCH_API HostedSession {
 public:
  using Ports = std::vector<const core::runtime::Port*>;

  // ONNX or .ort. The bytes and the settings are not needed afterwards, but for the memory of the
  // shared initializers.
  static HostedSession OfFile(const utils::PathRef& path, const SessionSettings& settings);
  static HostedSession OfBytes(std::string_view bytes, const SessionSettings& settings);
  static HostedSession OfModel(ModelProto model, const SessionSettings& settings);

  HostedSession(HostedSession&&) noexcept;
  HostedSession& operator=(HostedSession&&) noexcept;
  // Saves the profile, if that has not been ended.
  ~HostedSession();

  const core::runtime::RuntimeSession& session() const;
  // The inputs without an initializer, and those with one.
  const Ports& inputs() const;
  const Ports& overridable_initializers() const;
  const std::vector<core::runtime::Port>& outputs() const;
  // Of each output, with the sizes that can be inferred. The first call infers them.
  const std::vector<TypeProto>& OutputTypes() const;

  // Saves the trace and returns its file's name; or "" if the session is not being profiled.
  std::string EndProfiling() const;
  // Since 1970; 0 if the session was never profiled.
  uint64_t profiling_start_ns() const;

 private:
  friend class HostedRun;
  struct Impl;
  struct Runner;

  explicit HostedSession(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

// One run, by one thread, on a context from the session's pool. The session and the settings, which
// may be null, outlive it.
class ONNX_LIGHT_WORKBENCH_API HostedRun {
 public:
  explicit HostedRun(const HostedSession& session, const RunSettings* settings = nullptr);
  HostedRun(const HostedRun&) = delete;
  HostedRun& operator=(const HostedRun&) = delete;
  ~HostedRun();

  // A name that the model lacks is an error.
  void SetInput(std::string_view name, core::runtime::Value value);
  // Asks for an output, which the run leaves in `buffer` if that is given.
  void AddOutput(std::string_view name, const core::runtime::Tensor* buffer = nullptr);
  void AddAllOutputs();

  // For a setting of this run alone, which the front must undo before the run ends.
  core::runtime::RuntimeContext& context();

  // Touches nothing but the values, so a front may let go of its own locks for it.
  void Run();

  // Each once, by its place among those that were asked for. Unless it lies in the caller's buffer,
  // it is writable, and shares nothing with the inputs, the weights or another output.
  core::runtime::Value TakeOutput(size_t place);

 private:
  HostedSession::Impl& session_;
  const RunSettings* settings_;
  std::unique_ptr<HostedSession::Runner> runner_;
};

// For a pool that serves several sessions: its threads take denormals for zero from now on.
ONNX_LIGHT_WORKBENCH_API void FlushDenormalsIn(utils::ThreadPool& pool);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
