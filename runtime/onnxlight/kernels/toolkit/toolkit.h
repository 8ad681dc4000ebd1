// What most kernels need. It leaves out the ONNX classes, which halves the time to compile one.
#pragma once

#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/toolkit/arguments.h"
#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/kernels/toolkit/registration.h"
#include "onnxlight/kernels/toolkit/strided.h"
#include "onnxlight/kernels/toolkit/types.h"
