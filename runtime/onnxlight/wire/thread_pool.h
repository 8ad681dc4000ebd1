// Another path of the header below.
#pragma once

#include "onnxlight/system/thread_pool.h"
