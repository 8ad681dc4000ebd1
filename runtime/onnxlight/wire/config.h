// Macros that every other header builds on.
#pragma once

// One identifier: generated headers compare it with their package name in the preprocessor.
#ifndef ONNX_LIGHT_NAMESPACE
#define ONNX_LIGHT_NAMESPACE onnx_light
#endif

#ifndef ONNX_NAMESPACE
#define ONNX_NAMESPACE ONNX_LIGHT_NAMESPACE
#endif

#ifndef ONNX_LIGHT_PROTO_API
#ifdef ONNX_LIGHT_SHARED
#define ONNX_LIGHT_PROTO_API __attribute__((visibility("default")))
#else
#define ONNX_LIGHT_PROTO_API
#endif
#endif

// onnxlight::compat leaves ONNX_API to onnx_pb.h, which defines it unconditionally.
#if !defined(ONNX_API) && !defined(ONNX_LIGHT_COMPAT)
#define ONNX_API ONNX_LIGHT_PROTO_API
#endif

#define ONNX_LIGHT_PASTE_(a, b) a##b
#define ONNX_LIGHT_PASTE(a, b) ONNX_LIGHT_PASTE_(a, b)

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "onnxlight needs a little-endian machine"
#endif
