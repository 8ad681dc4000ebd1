// Stands in for protobuf's port_def.inc: the macros of it that programs use. As there, it has no
// guard, and port_undef.h ends them.
#include "onnxlight/compat/protobuf.h"

// These have protobuf's meanings, except that nothing is exported and no branch is predicted.
#define PROTOBUF_EXPORT
#define PROTOBUF_NAMESPACE "google::protobuf"
#define PROTOBUF_NAMESPACE_OPEN namespace google::protobuf {
#define PROTOBUF_NAMESPACE_CLOSE }
#define PROTOBUF_NODISCARD [[nodiscard]]
#define PROTOBUF_PREDICT_FALSE(condition) (condition)
#define PROTOBUF_PREDICT_TRUE(condition) (condition)
