// Scaled dot-product attention on views with strides, a block of queries at a time.
#pragma once

#include <cstdint>

#include "onnxlight/core/backend.h"
#include "onnxlight/cpu/vector/softmax.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A matrix for each head of each item of a batch. A stride of 0 repeats.
template <class T>
struct Matrices {
  T* At(int64_t item, int64_t head, int64_t row = 0) const {
    return data + item * item_stride + head * head_stride + row * row_stride;
  }

  T* data = nullptr;
  int64_t item_stride = 0;
  int64_t head_stride = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;  // Only the keys and the mask may have another.
};

// No size may be 0.
struct Attention {
  int64_t items = 0;
  int64_t heads = 0;
  int64_t group = 1;  // So many heads in a row share their keys and values.
  int64_t queries = 0;
  int64_t keys = 0;
  int64_t size = 0;
  int64_t value_size = 0;
  Matrices<const float> query = {};
  Matrices<const float> key = {};  // A row for each key. One of its two strides is 1.
  Matrices<const float> value = {};
  Matrices<float> result = {};

  float scale = 1;
  // Where it equals `hides`, a score becomes `hidden_score`. The bias is added after that.
  Matrices<const bool> mask = {};
  bool hides = false;
  float hidden_score = 0;
  Matrices<const float> bias = {};
  // If it is not negative, query i sees only the keys up to number i + past.
  int64_t past = -1;
  ZeroRows zero_rows = ZeroRows::kNone;
};

void Attend(core::runtime::RuntimeContext& rt, const Attention& attention);

// Attention, and the fused "Attention".
void RegisterAttention(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
