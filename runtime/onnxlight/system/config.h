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

// The versions of generated code that this runtime serves. A change to what the plugin emits, or to
// the tables, raises the newest; the oldest rises only where older files would no longer work.
#define ONNX_LIGHT_NEWEST_GENERATED_CODE 2
#define ONNX_LIGHT_OLDEST_GENERATED_CODE 1

// The first gives each program or shared library a symbol of its own. The second makes `tag` a part
// of a symbol's name. Both keep the loader from merging what differs from module to module.
#if defined(__GNUC__) && !defined(_WIN32)
#define ONNX_LIGHT_PER_MODULE __attribute__((visibility("hidden")))
#define ONNX_LIGHT_TAGGED(tag) __attribute__((abi_tag(tag)))
#else
#define ONNX_LIGHT_PER_MODULE
#define ONNX_LIGHT_TAGGED(tag)
#endif

#define ONNX_LIGHT_PASTE_(a, b) a##b
#define ONNX_LIGHT_PASTE(a, b) ONNX_LIGHT_PASTE_(a, b)

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "onnxlight needs a little-endian machine"
#endif
