#include "onnxlight/kernels/recurrent/cells.h"

#include <algorithm>

#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

template <class T>
void Cell<T>::AddRecurrence(RuntimeContext& rt, const T* state, int first, int count, T* sums,
                            int64_t row_stride) const {
  const MatrixView<T> rows{weights + first * size * size, size};
  AddProduct<T>(rt, batch, count * size, size, {state, size}, rows.Transposed(), sums, row_stride);
  for (int64_t row = 0; row < batch; ++row) {
    for (int64_t i = 0; i < count * size; ++i) sums[row * row_stride + i] += bias[first * size + i];
  }
}

template <class T>
void Cell<T>::Activate(int function, T* gate) const {
  const T clip = options.clip;
  for (int64_t i = 0; i < size; ++i) gate[i] = std::clamp(gate[i], -clip, clip);
  activations[function].Apply(gate, size);
}

template <class T>
void Cell<T>::AddPeephole(int index, const T* state, T* gate) const {
  if (peepholes == nullptr) return;
  for (int64_t i = 0; i < size; ++i) gate[i] += peepholes[index * size + i] * state[i];
}

template <class T>
void Cell<T>::StepRnn(RuntimeContext& rt, T* gates) const {
  AddRecurrence(rt, hidden, 0, 1, gates, size);
  for (int64_t row = 0; row < batch; ++row) Activate(0, gates + row * size);
  std::copy_n(gates, batch * size, hidden);
}

template <class T>
void Cell<T>::StepGru(RuntimeContext& rt, T* gates) const {
  const int64_t width = 3 * size;
  AddRecurrence(rt, hidden, 0, 2, gates, width);
  if (options.linear_before_reset) {
    std::fill_n(memory, batch * size, T{0});
    AddRecurrence(rt, hidden, 2, 1, memory, size);
  }
  for (int64_t row = 0; row < batch; ++row) {
    T* reset = gates + row * width + size;
    T* candidate = reset + size;
    T* scratch = memory + row * size;
    Activate(0, reset);
    if (options.linear_before_reset) {
      for (int64_t i = 0; i < size; ++i) candidate[i] += reset[i] * scratch[i];
    } else {
      for (int64_t i = 0; i < size; ++i) scratch[i] = reset[i] * hidden[row * size + i];
    }
  }
  if (!options.linear_before_reset) AddRecurrence(rt, memory, 2, 1, gates + 2 * size, width);
  for (int64_t row = 0; row < batch; ++row) {
    T* update = gates + row * width;
    T* candidate = update + 2 * size;
    T* state = hidden + row * size;
    Activate(0, update);
    Activate(1, candidate);
    for (int64_t i = 0; i < size; ++i) {
      state[i] = (1 - update[i]) * candidate[i] + update[i] * state[i];
    }
  }
}

template <class T>
void Cell<T>::StepLstm(RuntimeContext& rt, T* gates) const {
  AddRecurrence(rt, hidden, 0, 4, gates, 4 * size);
  for (int64_t row = 0; row < batch; ++row) {
    T* input = gates + row * 4 * size;
    T* output = input + size;
    T* forget = output + size;
    T* candidate = forget + size;
    T* cell = memory + row * size;
    T* state = hidden + row * size;
    AddPeephole(0, cell, input);
    Activate(0, input);
    if (options.input_forget) {
      for (int64_t i = 0; i < size; ++i) forget[i] = 1 - input[i];
    } else {
      AddPeephole(2, cell, forget);
      Activate(0, forget);
    }
    Activate(1, candidate);
    for (int64_t i = 0; i < size; ++i) cell[i] = forget[i] * cell[i] + input[i] * candidate[i];
    AddPeephole(1, cell, output);
    Activate(0, output);
    // As in onnxruntime, the cell state is not clipped.
    std::copy_n(cell, size, state);
    activations[2].Apply(state, size);
    for (int64_t i = 0; i < size; ++i) state[i] *= output[i];
  }
}

template <class T>
void Cell<T>::Step(RuntimeContext& rt, T* gates) const {
  switch (options.kind) {
    case CellKind::kRnn:
      return StepRnn(rt, gates);
    case CellKind::kGru:
      return StepGru(rt, gates);
    case CellKind::kLstm:
      return StepLstm(rt, gates);
  }
}

template struct Cell<float>;
template struct Cell<double>;

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
