// All of onnxlight::core: values, kernels and their table, contexts and sessions.
#pragma once

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/kernel_factory.h"
#include "onnxlight/core/registry.h"
#include "onnxlight/core/session.h"
