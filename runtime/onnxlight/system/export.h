// The marks on what a shared build exports, one for each library. Include config.h for them.
#pragma once

#ifdef _WIN32
// A declaration must know which DLL defines it. Generated headers ask this macro.
#define ONNX_LIGHT_HAS_DLLS
#endif

#if defined(ONNX_LIGHT_SHARED) && defined(ONNX_LIGHT_HAS_DLLS)
#define ONNX_LIGHT_EXPORT __declspec(dllexport)
#ifdef __MINGW32__
// Its linker imports data by itself, and so the address of a table stays a constant.
#define ONNX_LIGHT_IMPORT
#else
#define ONNX_LIGHT_IMPORT __declspec(dllimport)
#endif
#elif defined(ONNX_LIGHT_PROTO_API)
#define ONNX_LIGHT_EXPORT ONNX_LIGHT_PROTO_API
#define ONNX_LIGHT_IMPORT ONNX_LIGHT_PROTO_API
#elif defined(ONNX_LIGHT_SHARED)
#define ONNX_LIGHT_EXPORT __attribute__((visibility("default")))
#define ONNX_LIGHT_IMPORT ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_EXPORT
#define ONNX_LIGHT_IMPORT
#endif

// For a library that is built on ours, such as the official one. As a DLL it needs its own mark.
#ifdef ONNX_LIGHT_HAS_DLLS
#define ONNX_LIGHT_DEPENDENT_API
#else
#define ONNX_LIGHT_DEPENDENT_API ONNX_LIGHT_PROTO_API
#endif

// CMake defines TARGET_EXPORTS while it compiles a shared library.
#ifndef ONNX_LIGHT_PROTO_API
#ifdef onnxlight_runtime_EXPORTS
#define ONNX_LIGHT_PROTO_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_PROTO_API ONNX_LIGHT_IMPORT
#endif
#endif

#ifdef onnxlight_onnx_EXPORTS
#define ONNX_LIGHT_ONNX_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_ONNX_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_ops_EXPORTS
#define ONNX_LIGHT_OPS_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_OPS_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_core_EXPORTS
#define ONNX_LIGHT_CORE_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_CORE_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_kernels_EXPORTS
#define ONNX_LIGHT_KERNELS_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_KERNELS_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_ir_EXPORTS
#define ONNX_LIGHT_IR_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_IR_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_analysis_EXPORTS
#define ONNX_LIGHT_ANALYSIS_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_ANALYSIS_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_weights_EXPORTS
#define ONNX_LIGHT_WEIGHTS_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_WEIGHTS_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_passes_EXPORTS
#define ONNX_LIGHT_PASSES_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_PASSES_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_cpu_EXPORTS
#define ONNX_LIGHT_CPU_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_CPU_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_ort_EXPORTS
#define ONNX_LIGHT_ORT_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_ORT_API ONNX_LIGHT_IMPORT
#endif

#ifdef onnxlight_workbench_EXPORTS
#define ONNX_LIGHT_WORKBENCH_API ONNX_LIGHT_EXPORT
#else
#define ONNX_LIGHT_WORKBENCH_API ONNX_LIGHT_IMPORT
#endif
