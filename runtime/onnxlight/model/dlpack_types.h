// The types and constants of DLPack 1.3, declared here so that onnxlight needs no dlpack.h. A test
// holds them to the real header. They are C too, since this file also serves as that header.
//
// Only one set can be in a source file. A real header that came first stays. One that comes later
// finds its guard taken, so the user's own is included here if it has more than ours.
#pragma once

#include <stddef.h>
#include <stdint.h>

#if !defined(DLPACK_DLPACK_H_) && defined(__cplusplus) && __has_include(<dlpack/dlpack.h>)
// The only way to learn its version. The namespace keeps its names out of the way.
namespace onnx_light_dlpack_probe {
#include <dlpack/dlpack.h>
}
#undef DLPACK_DLPACK_H_
#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION > 3
#include <dlpack/dlpack.h>  // NOLINT(readability-duplicate-include)
#else
#undef DLPACK_MAJOR_VERSION
#undef DLPACK_MINOR_VERSION
#undef DLPACK_FLAG_BITMASK_READ_ONLY
#undef DLPACK_FLAG_BITMASK_IS_COPIED
#undef DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED
#endif
#endif

#ifndef DLPACK_DLPACK_H_
#define DLPACK_DLPACK_H_

#define DLPACK_MAJOR_VERSION 1
#define DLPACK_MINOR_VERSION 3
// What code for the versions before 1.0 looks for.
#ifndef DLPACK_VERSION
#define DLPACK_VERSION 60
#endif

#define DLPACK_FLAG_BITMASK_READ_ONLY 1UL
#define DLPACK_FLAG_BITMASK_IS_COPIED 2UL
#define DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED 4UL

#ifndef DLPACK_DLL
#define DLPACK_DLL
#endif

#ifdef __cplusplus
#define DLPACK_EXTERN_C extern "C"
extern "C" {
// A fixed type, so that the number of a device that we do not know is still a valid value.
typedef enum : int32_t {
#else
#define DLPACK_EXTERN_C
typedef enum {
#endif
  kDLCPU = 1,
  kDLCUDA,
  kDLCUDAHost,
  kDLOpenCL,
  kDLVulkan = 7,
  kDLMetal,
  kDLVPI,
  kDLROCM,
  kDLROCMHost,
  kDLExtDev,
  kDLCUDAManaged,
  kDLOneAPI,
  kDLWebGPU,
  kDLHexagon,
  kDLMAIA,
  kDLTrn
} DLDeviceType;

typedef enum {
  kDLInt,
  kDLUInt,
  kDLFloat,
  kDLOpaqueHandle,
  kDLBfloat,
  kDLComplex,
  kDLBool,
  kDLFloat8_e3m4,
  kDLFloat8_e4m3,
  kDLFloat8_e4m3b11fnuz,
  kDLFloat8_e4m3fn,
  kDLFloat8_e4m3fnuz,
  kDLFloat8_e5m2,
  kDLFloat8_e5m2fnuz,
  kDLFloat8_e8m0fnu,
  kDLFloat6_e2m3fn,
  kDLFloat6_e3m2fn,
  kDLFloat4_e2m1fn
} DLDataTypeCode;

typedef struct {
  DLDeviceType device_type;
  int32_t device_id;
} DLDevice;

typedef struct {
  uint8_t code;  // A DLDataTypeCode.
  uint8_t bits;
  uint16_t lanes;
} DLDataType;

typedef struct {
  void* data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t* shape;
  int64_t* strides;  // In elements.
  uint64_t byte_offset;
} DLTensor;

typedef struct DLManagedTensor {
  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensor*);
} DLManagedTensor;

typedef struct {
  uint32_t major;
  uint32_t minor;
} DLPackVersion;

typedef struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned*);
  uint64_t flags;
  DLTensor dl_tensor;
} DLManagedTensorVersioned;

// The rest is for Python's libraries. We do not use it, but code that follows our header may.
typedef int (*DLPackManagedTensorAllocator)(DLTensor*, DLManagedTensorVersioned**, void*,
                                            void (*)(void*, const char*, const char*));
typedef int (*DLPackManagedTensorFromPyObjectNoSync)(void*, DLManagedTensorVersioned**);
typedef int (*DLPackManagedTensorToPyObjectNoSync)(DLManagedTensorVersioned*, void**);
typedef int (*DLPackDLTensorFromPyObjectNoSync)(void*, DLTensor*);
typedef int (*DLPackCurrentWorkStream)(DLDeviceType, int32_t, void**);

typedef struct DLPackExchangeAPIHeader {
  DLPackVersion version;
  struct DLPackExchangeAPIHeader* prev_api;
} DLPackExchangeAPIHeader;

typedef struct DLPackExchangeAPI {
  DLPackExchangeAPIHeader header;
  DLPackManagedTensorAllocator managed_tensor_allocator;
  DLPackManagedTensorFromPyObjectNoSync managed_tensor_from_py_object_no_sync;
  DLPackManagedTensorToPyObjectNoSync managed_tensor_to_py_object_no_sync;
  DLPackDLTensorFromPyObjectNoSync dltensor_from_py_object_no_sync;
  DLPackCurrentWorkStream current_work_stream;
} DLPackExchangeAPI;

#ifdef __cplusplus
}
#endif

#endif  // DLPACK_DLPACK_H_
