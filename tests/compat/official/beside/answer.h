// The side of libprotobuf: what both programs do with its messages.
#pragma once

#include <google/protobuf/util/json_util.h>

#include <iostream>
#include <iterator>

#include "checking.pb.h"
#include "verdict.h"

inline checking::Request ReadRequest() {
  checking::Request request;
  request.mutable_model()->assign(std::istreambuf_iterator<char>(std::cin), {});
  return request;
}

inline checking::Reply Answer(const checking::Request& request) {
  const Verdict verdict = CheckAndInfer(request.model());
  checking::Reply reply;
  reply.set_error(verdict.error);
  reply.set_inferred(verdict.inferred);
  reply.mutable_time()->set_seconds(60);
  return reply;
}

// Returns the exit status.
inline int PrintAsJson(const checking::Reply& reply) {
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(reply, &json).ok()) return 1;
  std::cout << json;
  return 0;
}
