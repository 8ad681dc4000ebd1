// Includes what a custom kernel needs from onnxlight::core: values, kernels and the dispatch table,
// contexts and sessions. See docs/custom-kernels.md.
#pragma once

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/kernel_factory.h"
#include "onnxlight/core/registry.h"
#include "onnxlight/core/session.h"
