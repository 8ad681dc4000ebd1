// Lets this header be included by its bare name.
#include "onnxlight/model/onnx_dlpack.h"
