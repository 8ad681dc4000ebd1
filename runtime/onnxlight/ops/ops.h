// What an operator is, and what holds for any graph of them.
#pragma once

#include "onnxlight/ops/attributes.h"
#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/nodes.h"
#include "onnxlight/ops/order.h"
#include "onnxlight/ops/table.h"
