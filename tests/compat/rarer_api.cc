// Uses the rarer parts of libprotobuf 3.21's API. It is compiled against both libraries, and must
// print the same. With an argument, it ends in a check that fails.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <algorithm>
#include <iostream>
#include <random>
#include <sstream>

#include "onnx.pb.h"

// It must come last.
#include <google/protobuf/port_def.inc>
static_assert(PROTOBUF_VERSION == GOOGLE_PROTOBUF_VERSION);
#include <google/protobuf/port_undef.inc>
#ifdef PROTOBUF_EXPORT
#error "port_undef.inc left a macro"
#endif

namespace {

using namespace google::protobuf;

template <class T>
void Show(const T& value) {
  std::cout << value << ' ';
}

void UseNames() {
  std::cout << "\nnames " << kint32max << kint32min << kint64max << kint64min << kuint32max
            << kuint64max;
  onnx::NodeProto node;
  const std::string names[] = {"b", "a"};
  const internal::RepeatedPtrFieldBackInsertIterator<std::string> adder =
      RepeatedFieldBackInserter(node.mutable_input());
  std::copy(std::begin(names), std::end(names), adder);
  const internal::RepeatedPtrIterator<std::string> first = node.mutable_input()->begin();
  std::sort(first, node.mutable_input()->end());
  static_assert(std::is_same_v<internal::RepeatedPtrIterator<const onnx::AttributeProto>,
                               decltype(node.attribute().begin())>);
  Show(*first);
}

void UseRawData() {
  onnx::TensorProto tensor;
  tensor.set_raw_data("some bytes, too many for a short string");
  const auto& bytes = tensor.raw_data();
  std::cout << "\nraw_data " << std::string(bytes.rbegin(), bytes.rend()) << *bytes.crbegin()
            << (bytes.capacity() >= bytes.size()) << bytes.rfind('o') << bytes.find_first_of("tb")
            << bytes.find_last_of("ae", 20) << bytes.find_first_not_of('s')
            << bytes.find_last_not_of("gn") << bytes.starts_with("some") << bytes.ends_with('x')
            << '<' + bytes + '>';
  auto copy = tensor.raw_data();
  copy.append(copy.data(), 4).append(3, '!').insert(0, "[").erase(2, 3).replace(4, 2, bytes);
  copy += ']';
  copy += bytes;
  copy.resize(copy.size() + 2, '.');
  copy.push_back('x');
  copy.pop_back();
  copy.reserve(1000);
  std::cout << copy << (copy.capacity() >= 1000) << (copy > bytes) << (copy <= bytes) << bytes;
  std::string other = "swapped";
  copy.swap(other);
  std::cout << copy << other.size();
  copy = "assigned";
  tensor.set_raw_data(copy);
  Show(tensor.raw_data());
}

// Seeded calls of the three methods, until the end.
void Walk(io::ZeroCopyInputStream& stream, std::mt19937& random, int steps) {
  for (int i = 0; i < steps; ++i) {
    const void* data = nullptr;
    int size = 0;
    const bool skips = random() % 3 == 0;
    const bool more =
        skips ? stream.Skip(static_cast<int>(random() % 6) + 1) : stream.Next(&data, &size);
    if (!more) return Show("end");
    Show(std::string(static_cast<const char*>(data), static_cast<const char*>(data) + size));
    if (size > 0 && random() % 2 == 0) stream.BackUp(static_cast<int>(random() % size) + 1);
    Show(stream.ByteCount());
  }
}

void UseDerivedStreams() {
  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::cout << "\nstreams ";
    std::mt19937 random(seed);
    io::ArrayInputStream first(letters.data(), 9, 4);
    io::ArrayInputStream empty(letters.data(), 0);
    io::ArrayInputStream last(letters.data() + 9, 17, 7);
    io::ZeroCopyInputStream* const parts[] = {&first, &empty, &last};
    io::ConcatenatingInputStream whole(parts, 3);
    Walk(whole, random, 1);
    {
      io::LimitingInputStream limited(&whole, static_cast<int64_t>(random() % 30));
      Walk(limited, random, static_cast<int>(random() % 12));
    }
    Walk(whole, random, 100);
    Show(whole.ByteCount());
  }
}

void UseDelimitedMessages() {
  onnx::NodeProto node;
  std::ostringstream file;
  for (const size_t size : {3, 200}) {
    node.set_name(std::string(size, 'n'));
    Show(util::SerializeDelimitedToOstream(node, &file));
  }
  const std::string bytes = file.str();
  for (const int size : {0, 1, 5, 6, 7, 8, 100, static_cast<int>(bytes.size())}) {
    std::cout << "\ndelimited ";
    io::ArrayInputStream stream(bytes.data(), size, 50);
    bool clean_eof = false;
    while (util::ParseDelimitedFromZeroCopyStream(&node, &stream, &clean_eof)) Show(node.name());
    Show(clean_eof);
  }
  io::ArrayInputStream stream(bytes.data() + 1, static_cast<int>(bytes.size()) - 1);
  io::LimitingInputStream limited(&stream, 5);
  Show(node.ParseFromZeroCopyStream(&limited));
  Show(node.name());
}

std::string WriteCoded() {
  using Coded = io::CodedOutputStream;
  uint8 array[64];
  uint8* end = Coded::WriteStringWithSizeToArray("\x1A\x01n", Coded::WriteTagToArray(10, array));
  end = Coded::WriteLittleEndian32ToArray(7, Coded::WriteLittleEndian64ToArray(8, end));
  end = Coded::WriteVarint32SignExtendedToArray(-1, Coded::WriteVarint32ToArray(300, end));
  Show(Coded::VarintSize32SignExtended(-1));
  std::string bytes(100, '.');
  io::ArrayOutputStream stream(bytes.data(), 100);
  Coded coded(&stream);
  coded.EnableAliasing(false);
  coded.WriteRawMaybeAliased(array, static_cast<int>(end - array));
  Coded::WriteStringToArray("direct", coded.GetDirectBufferForNBytesAndAdvance(6));
  Show(coded.GetDirectBufferForNBytesAndAdvance(100) == nullptr);
  void* data = nullptr;
  int size = 0;
  Show(coded.GetDirectBufferPointer(&data, &size));
  Coded::WriteRawToArray("raw", 3, static_cast<uint8*>(data));
  Show(coded.Skip(3));
  return bytes.substr(0, static_cast<size_t>(coded.ByteCount()));
}

void UseCodedStreams() {
  std::cout << "\ncoded ";
  const std::string bytes = WriteCoded();
  for (const char byte : bytes) Show(static_cast<int>(byte));
  const auto* data = reinterpret_cast<const uint8*>(bytes.data());
  io::CodedInputStream coded(data, static_cast<int>(bytes.size()));
  coded.SetRecursionLimit(1);
  std::cout << coded.IsFlat() << coded.ExpectTag(8) << coded.ExpectTag(10)
            << coded.IncrementRecursionDepth() << coded.RecursionBudget();
  const io::CodedInputStream::Limit limit = coded.ReadLengthAndPushLimit();
  onnx::NodeProto node;
  std::cout << node.MergeFromCodedStream(&coded) << node.name()
            << coded.CheckEntireMessageConsumedAndPopLimit(limit)
            << coded.IncrementRecursionDepth();
  for (int i = 0; i < 3; ++i) coded.DecrementRecursionDepth();
  coded.SetLastTag(5);
  std::cout << coded.RecursionBudget() << coded.ReadTagNoLastTag() << coded.LastTagWas(5);
  const uint8 group[] = {0x1a, 1, 'n', 0x2c, 0x1a, 1, 'm'};  // A name, and the end of group 5.
  io::CodedInputStream in_group(group, sizeof group);
  std::cout << node.MergeFromCodedStream(&in_group) << in_group.LastTagWas(0x2c) << node.name();
  uint64 wide = 0;
  uint32 narrow = 0;
  io::CodedInputStream::ReadLittleEndian32FromArray(
      io::CodedInputStream::ReadLittleEndian64FromArray(data + 5, &wide), &narrow);
  std::cout << wide << narrow;
}

void Hear(LogLevel level, const char* /*file*/, int /*line*/, const std::string& message) {
  // Each library words its own errors.
  const size_t ours = message.find("user: ");
  std::cout << "level " << level << ' ' << message.substr(std::min(ours, message.size()))
            << std::endl;
}

struct ErrorPlaces final : io::ErrorCollector {
  void AddError(int line, io::ColumnNumber column, const std::string& /*message*/) override {
    std::cout << line << ':' << column << ' ';
  }
};

void UseLogging() {
  std::cout << "\nlogging ";
  onnx::NodeProto node;
  LogHandler* const usual = SetLogHandler(Hear);
  Show(TextFormat::ParseFromString("name: 1", &node));
  {
    const LogSilencer silencer;
    Show(TextFormat::ParseFromString("name: 1", &node));
    GOOGLE_LOG(ERROR) << "user: silenced";
  }
  GOOGLE_LOG(WARNING) << "user: " << 1 << " warning";
  GOOGLE_LOG_IF(INFO, node.has_name()) << "user: never";
  GOOGLE_CHECK_EQ(GOOGLE_CHECK_NOTNULL(&node)->input_size(), 0) << "user: never";
  int evaluations = 0;
  GOOGLE_DCHECK_GT(++evaluations, 0);
  Show(evaluations);
  ErrorPlaces places;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&places);
  Show(parser.ParseFromString("\n\nop_type: 'a'\t name: 1", &node));
  Show(SetLogHandler(nullptr) == Hear);
  GOOGLE_LOG(ERROR) << "user: dropped";
  Show(SetLogHandler(usual) == nullptr);
}

}  // namespace

int main(int argc, char** /*argv*/) {
  UseNames();
  UseRawData();
  UseDerivedStreams();
  UseDelimitedMessages();
  UseCodedStreams();
  UseLogging();
  const LogSilencer silencer;
  GOOGLE_CHECK_LT(argc, 2) << "an argument";
  return 0;
}
