// Lets this header be included by its bare name, which also gives the alias `onnx`.
#include "onnxlight/model/onnx_alias.h"
#include "onnxlight/wire/stream_class.h"
