// Hands the tasks of a kernel to the threads of a pool.
#pragma once

#include <cstddef>

#include "onnxlight/system/thread_pool.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// As pool.ParallelFor, but each thread starts on its own run of the tasks, and only then helps with
// the others. So from node to node it meets the part of a tensor that its own cache holds. After a
// task throws, only those before it are started, and the first one's exception is rethrown.
void RunSharedTasks(utils::ThreadPool& pool, size_t count,
                    utils::FunctionRef<void(size_t index, int thread)> task);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
