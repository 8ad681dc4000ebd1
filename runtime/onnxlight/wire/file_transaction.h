// Another path of the header below.
#pragma once

#include "onnxlight/system/file_transaction.h"
