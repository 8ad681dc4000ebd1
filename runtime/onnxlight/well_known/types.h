// protobuf's well-known types, such as Any, Struct and Timestamp, as generated classes in the
// namespace pb. They need no source file. tools/regenerate.sh writes the headers below.
#pragma once

#include "onnxlight/well_known/any.onnxlight.h"
#include "onnxlight/well_known/duration.onnxlight.h"
#include "onnxlight/well_known/empty.onnxlight.h"
#include "onnxlight/well_known/field_mask.onnxlight.h"
#include "onnxlight/well_known/struct.onnxlight.h"
#include "onnxlight/well_known/timestamp.onnxlight.h"
#include "onnxlight/well_known/wrappers.onnxlight.h"
