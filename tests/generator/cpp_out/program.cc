// An ordinary protobuf program. It is built on protoc's classes and on those of the option cpp_out,
// and must print the same.

// Before any header, as in a project's own.
namespace onnx {
class ModelProto;
class TensorProto_Segment;
enum TensorProto_DataType : int;
int CountNodes(const ModelProto& model);
}  // namespace onnx

#include <google/protobuf/text_format.h>
#include <google/protobuf/unknown_field_set.h>

#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>

#include "onnx.pb.h"
#include "shop/order.pb.h"

#if defined(ONNX_NAMESPACE) || defined(ONNX_API) || defined(FIELD)
#error "these macros are the program's"
#endif

// Each is a name in onnxlight's namespace.
namespace utils {
constexpr int kOwn = 1;
}
namespace io {
constexpr int kOwn = 2;
}
struct Message {};
struct ParseOptions {};
int LoadModel(onnx::ModelProto& /*model*/, const char* /*path*/) { return 3; }

int onnx::CountNodes(const ModelProto& model) { return model.graph().node_size(); }

namespace {

using acme::shop::Item;
using Order = acme::utils::Message;

#define SHOW(expression) std::cout << #expression ": " << (expression) << '\n'

std::string Text(const google::protobuf::Message& message) {
  std::string text;
  return google::protobuf::TextFormat::PrintToString(message, &text) ? text : "failed";
}

std::string Bytes(const google::protobuf::MessageLite& message) {
  std::string numbers;
  for (const char byte : message.SerializePartialAsString()) {
    numbers += std::to_string(static_cast<unsigned char>(byte)) + " ";
  }
  return numbers;
}

// As a binding to another language does, which needs each accessor to be one plain function.
template <class Class, class Value>
Value SetAndGet(Value (Class::*get)() const, void (Class::*set)(Value), Value value) {
  Class object;
  (object.*set)(value);
  return (object.*get)();
}

void UseOnnx() {
  using namespace onnx;  // NOLINT(google-build-using-namespace)
  [[maybe_unused]] const Message own_message;
  [[maybe_unused]] const ParseOptions own_options;
  ModelProto model;
  SHOW(utils::kOwn + io::kOwn + LoadModel(model, ""));
  model.mutable_graph()->add_node()->set_op_type("Relu");
  SHOW(CountNodes(model));

  TensorProto& tensor = *model.mutable_graph()->add_initializer();
  static_assert(std::is_same_v<decltype(tensor.raw_data()), const std::string&>);
  tensor.set_raw_data(std::string(300000, 'w') + "end");
  const TensorProto copy = tensor;
  const_cast<std::string&>(tensor.raw_data())[0] = 'x';
  SHOW(copy.raw_data()[0]);
  std::stringstream file(model.SerializeAsString());
  ModelProto loaded;
  SHOW(loaded.ParseFromIstream(&file));
  SHOW(loaded.graph().initializer(0).raw_data() == tensor.raw_data());
}

void UseDefaults() {
  Item item;
  SHOW(item.weight());
  SHOW(Item::State_Name(item.state()));
  SHOW(item.maker().name().size());
  SHOW(item.cents());
  SHOW(item._default());
  SHOW(item.add_part()->count());
  SHOW(item.mutable_maker()->mutable_name()->size());
  SHOW(item.IsInitialized());
  SHOW(item.InitializationErrorString());
  SHOW(Bytes(item));
}

void UseEnums() {
  SHOW(acme::shop::Size_MIN + 100 * acme::shop::Size_MAX + 1000 * acme::shop::Size_ARRAYSIZE);
  SHOW(acme::shop::Size_Name(acme::shop::BIG));
  SHOW(acme::shop::Size_IsValid(0));
  Item::State state = Item::DRAFT;
  SHOW(Item::State_Parse("default", &state) && state == acme::shop::Item_State_default_);
  SHOW(acme::utils::Message_Kind_Message_Kind_INT_MIN_SENTINEL_DO_NOT_USE_);
  SHOW(Item::kCamelCaseFieldNumber);
}

void UseOwnership() {
  Item item;
  item.set_voucher("a\0b", 3);
  SHOW(item.price_case() == Item::kVoucher);
  const std::unique_ptr<std::string> voucher(item.release_voucher());
  SHOW(voucher->size());
  SHOW(item.price_case() == Item::PRICE_NOT_SET);
  item.set_cents(1);
  item.set_allocated_ask(new Item::Maker);
  SHOW(item.has_cents());
  SHOW(Bytes(item));

  Item::Maker borrowed;
  item.unsafe_arena_set_allocated_maker(&borrowed);
  SHOW(&item.maker() == &borrowed);
  SHOW(item.unsafe_arena_release_maker() == &borrowed);
  Item other;
  other.UnsafeArenaSwap(&item);
  SHOW(other.has_ask() && !item.has_ask());

  SHOW(SetAndGet(&Item::weight, &Item::set_weight, 2.5F));
  SHOW(std::mem_fn(&Item::mutable_maker)(item) == &item.maker());
}

void UseAwkwardNames() {
  Item item;
  item.set_date("today");
  item.set_release_date(1999);
  SHOW(item.release_date());
  SHOW(*std::unique_ptr<std::string>(item.release_date__()));
  item.set_cache(true);
  item.set_clear_cache(true);
  item.clear_cache();
  SHOW(std::as_const(item).clear_cache());
  item.set_class_(true);
  item.set_camelcase(1);
  item.set__type(2);
  SHOW(Text(item));
}

void UseImports() {
  Order order;
  order.set_kind(static_cast<Order::Kind>(9));
  order.set_discount(0);
  (*order.mutable_kinds())[-1] = Order::TRADE;
  google::protobuf::Timestamp* placed = order.mutable_placed();
  placed->set_seconds(86400);
  String* label = order.mutable_label();
  label->set_text("gift");
  Item* item = order.add_items();
  item->set_id(-1);
  item->add_sizes(acme::shop::SMALL);
  item->add_tags("new");
  (*item->mutable_makers())["first"].set_name("Ada");
  SHOW(Text(order));
  SHOW(Bytes(order));
  SHOW(order.GetTypeName());

  order.set_scan(std::string(100000, 's'));
  std::stringstream file(order.SerializeAsString());
  Order loaded;
  SHOW(loaded.ParseFromIstream(&file) && loaded.scan() == order.scan());
  SHOW(loaded.ByteSizeLong());
}

// An extension has no accessors here, but its value must survive.
void UseExtension() {
  Item item;
  SHOW(item.ParseFromString("\x08\x01\xA2\x06\x02hi"));
  SHOW(Bytes(item));
  SHOW(item.ParseFromString("\x08\x01\xA8\x06\x2A"));
  SHOW(item.unknown_fields().field(0).varint());
}

}  // namespace

int main() {
  GOOGLE_PROTOBUF_VERIFY_VERSION;
  UseOnnx();
  UseDefaults();
  UseEnums();
  UseOwnership();
  UseAwkwardNames();
  UseImports();
  UseExtension();
}
