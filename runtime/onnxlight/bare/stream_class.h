// Lets this header be included by its bare name.
#include "onnxlight/wire/stream_class.h"
