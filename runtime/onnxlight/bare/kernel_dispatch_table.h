// Lets this header be included by its bare name.
#include "onnxlight/core/kernel_dispatch_table.h"
