// The editable graph, and the functions that read and write it. docs/ir.md shows their use.
#pragma once

#include "onnxlight/ir/copy.h"
#include "onnxlight/ir/decoder.h"
#include "onnxlight/ir/encoder.h"
#include "onnxlight/ir/functions.h"
#include "onnxlight/ir/model.h"
#include "onnxlight/ir/opset_change.h"
#include "onnxlight/system/error.h"
