// The product of float matrices.
#pragma once

#include <cstdint>

#include "onnxlight/core/runtime_context.h"
#include "onnxlight/cpu/support/activation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The right factor, of k rows and n columns.
struct RightMatrix {
  enum Layout : uint8_t {
    kRows,     // Element (i, j) is at i * stride + j.
    kColumns,  // Element (i, j) is at j * stride + i.
    // Panels of PanelWidth() columns follow each other, each compact and row-major. The last is
    // padded with zeros to whole vectors.
    kPacked,
    // The same with the rows in pairs of bfloat16. Only the product that takes a context reads it.
    kPackedPairs,
  };

  bool is_packed() const { return layout == kPacked || layout == kPackedPairs; }

  const float* data = nullptr;
  Layout layout = kPacked;
  int64_t stride = 0;
};

// c = activation(alpha * a * b + bias + addend). No size may be 0.
struct Product {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  const float* a = nullptr;
  int64_t a_stride = 0;
  RightMatrix b = {};
  float* c = nullptr;
  int64_t c_stride = 0;
  float alpha = 1;
  const float* bias = nullptr;    // One for each column.
  const float* addend = nullptr;  // It may be c.
  int64_t addend_stride = 0;
  Activation activation = {};
};

// The rows and columns of a result that one task computes.
struct Region {
  int64_t first_row;
  int64_t end_row;
  int64_t first_column;  // A multiple of the panel width.
  int64_t end_column;
};

// On the calling thread.
void Multiply(const Product& product);
void Multiply(core::runtime::RuntimeContext& rt, const Product& product);

// Covers an m by n result with regions, on several threads if `cost`, in multiplications, pays.
void ForEachRegion(core::runtime::RuntimeContext& rt, int64_t m, int64_t n, int64_t panel_width,
                   double cost, utils::FunctionRef<void(const Region&)> work);

int64_t PanelWidth();
// In floats.
int64_t PackedSize(int64_t k, int64_t n);
// Writes the first `count` rows of b as the rows from `first` on of a packed matrix of k rows.
void PackRows(const RightMatrix& b, int64_t first, int64_t count, int64_t k, int64_t n,
              float* packed);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
