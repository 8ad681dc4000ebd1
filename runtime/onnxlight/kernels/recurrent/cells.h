// One step in time of RNN, GRU and LSTM.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/recurrent/activation.h"
#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

enum class CellKind : uint8_t { kRnn, kGru, kLstm };

struct CellOptions {
  int gate_count() const { return kind == CellKind::kRnn ? 1 : kind == CellKind::kGru ? 3 : 4; }

  CellKind kind = CellKind::kRnn;
  float clip = 0;
  bool linear_before_reset = false;
  bool input_forget = false;
};

// The weights and the state of one direction. T is float or double.
template <class T>
struct Cell {
  // `gates`, [batch, gates * size], holds the input's share of each gate, and is used up.
  void Step(RuntimeContext& rt, T* gates) const;

  CellOptions options;
  const Activation* activations;
  int64_t batch;
  int64_t size;
  const T* weights;    // [gates * size, size]
  const T* bias;       // [gates * size]
  const T* peepholes;  // [3 * size], or null.
  // Each is [batch, size].
  T* hidden;
  T* memory;  // The cell state of an LSTM. A GRU uses it for scratch.

 private:
  void StepRnn(RuntimeContext& rt, T* gates) const;
  void StepGru(RuntimeContext& rt, T* gates) const;
  void StepLstm(RuntimeContext& rt, T* gates) const;
  // Adds the share of `state` in `count` gates, from number `first` on, to the rows of `sums`.
  void AddRecurrence(RuntimeContext& rt, const T* state, int first, int count, T* sums,
                     int64_t row_stride) const;
  void Activate(int function, T* gate) const;
  void AddPeephole(int index, const T* state, T* gate) const;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
