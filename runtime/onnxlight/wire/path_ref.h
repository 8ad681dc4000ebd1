// Another path of the header below.
#pragma once

#include "onnxlight/system/path_ref.h"
