// Serves on a free port of the loopback interface, sends itself the model of the standard input,
// and prints the reply.
#include <grpcpp/grpcpp.h>

#include "answer.h"
#include "checking.grpc.pb.h"

namespace {

class Checker final : public checking::Checker::Service {
  grpc::Status Check(grpc::ServerContext*, const checking::Request* request,
                     checking::Reply* reply) override {
    *reply = Answer(*request);
    return grpc::Status::OK;
  }
};

}  // namespace

int main() {
  Checker checker;
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&checker)
                          .BuildAndStart();
  if (server == nullptr) return 1;

  grpc::ChannelArguments direct;
  direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto client = checking::Checker::NewStub(grpc::CreateCustomChannel(
      "ipv4:127.0.0.1:" + std::to_string(port), grpc::InsecureChannelCredentials(), direct));
  grpc::ClientContext context;
  checking::Reply reply;
  const grpc::Status status = client->Check(&context, ReadRequest(), &reply);
  server->Shutdown();
  std::cerr << status.error_message();
  return status.ok() ? PrintAsJson(reply) : 1;
}
