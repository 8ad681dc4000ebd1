// Another path of the header below.
#pragma once

#include "onnxlight/system/function_ref.h"
