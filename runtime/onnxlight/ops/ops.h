// Includes the table of operators, and the helpers that work on any graph of them. See
// docs/operator-table.md.
#pragma once

#include "onnxlight/ops/attributes.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/ops/order.h"
#include "onnxlight/ops/table.h"
