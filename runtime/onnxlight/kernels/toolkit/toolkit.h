// Includes the helpers that most kernels need. It leaves out the ONNX classes, which halves the
// time to compile a kernel. The helpers fail with a std::runtime_error, to which the session adds
// the node. Those that take a context allocate from it, and so may throw MemoryLimitError.
#pragma once

#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/toolkit/arguments.h"
#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/kernels/toolkit/registration.h"
#include "onnxlight/kernels/toolkit/strided.h"
#include "onnxlight/kernels/toolkit/types.h"
