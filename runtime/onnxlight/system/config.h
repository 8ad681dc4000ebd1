// Macros that every other header builds on.
#pragma once

// One identifier: generated headers compare it with their package name in the preprocessor.
#ifndef ONNX_LIGHT_NAMESPACE
#define ONNX_LIGHT_NAMESPACE onnx_light
#endif

// The namespace, under the name that code for ONNX uses. A definition of your own stays.
#ifndef ONNX_NAMESPACE
#define ONNX_NAMESPACE ONNX_LIGHT_NAMESPACE
#endif

#include "onnxlight/system/compiler.h"
#include "onnxlight/system/export.h"

// Marks what a shared build exports. onnxlight::compat leaves it to onnx_pb.h, which defines it
// unconditionally.
#if !defined(ONNX_API) && !defined(ONNX_LIGHT_COMPAT)
#define ONNX_API ONNX_LIGHT_DEPENDENT_API
#endif

// The versions of generated code that this runtime serves. A change to what the plugin emits, or to
// the tables, raises the newest; the oldest rises only where older files would no longer work.
#define ONNX_LIGHT_NEWEST_GENERATED_CODE 2
#define ONNX_LIGHT_OLDEST_GENERATED_CODE 1

#define ONNX_LIGHT_PASTE_(a, b) a##b
#define ONNX_LIGHT_PASTE(a, b) ONNX_LIGHT_PASTE_(a, b)
