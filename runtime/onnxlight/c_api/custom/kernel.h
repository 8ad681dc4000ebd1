// What a custom operator's kernel sees of its node, and of a run.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "onnxlight/c_api/custom/node_types.h"
#include "onnxlight/c_api/session.h"
#include "onnxlight/core/runtime_context.h"

struct OrtOpAttr {
  ONNX_LIGHT_NAMESPACE::AttributeProto proto;
};

struct OrtKernelInfo {
  ONNX_LIGHT_NAMESPACE::NodeProto node;
  ONNX_LIGHT_NAMESPACE::c_api::NodeTypes types;
  std::vector<std::optional<OrtValue>> constant_inputs;
  int since_version;
  std::shared_ptr<const ONNX_LIGHT_NAMESPACE::c_api::SessionFacts> session;
};

struct OrtKernelContext {
  ONNX_LIGHT_NAMESPACE::core::runtime::RuntimeContext& rt;
  const OrtKernelInfo& info;
  const ONNX_LIGHT_NAMESPACE::c_api::CustomOperator& custom;
  ONNX_LIGHT_NAMESPACE::c_api::ElementTypes input_types;
  std::vector<std::optional<OrtValue>> inputs;
  std::vector<std::optional<OrtValue>> outputs;  // Those that the kernel has asked for.
};
