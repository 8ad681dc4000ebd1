// protobuf's well-known types, ready made, in the namespace pb. tools/regenerate.sh writes them.
#pragma once

#include "onnxlight/well_known/any.onnxlight.h"
#include "onnxlight/well_known/duration.onnxlight.h"
#include "onnxlight/well_known/empty.onnxlight.h"
#include "onnxlight/well_known/field_mask.onnxlight.h"
#include "onnxlight/well_known/struct.onnxlight.h"
#include "onnxlight/well_known/timestamp.onnxlight.h"
#include "onnxlight/well_known/wrappers.onnxlight.h"
