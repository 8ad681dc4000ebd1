// Pack and Unpack. A row of codes is cut into groups, each group is the digits of one number, and
// the numbers follow each other in a stream of bits. Low digits and low bits come first.
#include <algorithm>
#include <bit>

#include "onnxlight/kernels/quantization/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

using StorageWords = Types<uint8_t, uint32_t>;

// Goes through the bits of a row whose words are `stride` apart. Word may be const.
template <class Word>
class BitCursor {
 public:
  BitCursor(Word* words, int64_t stride) : words_(words), stride_(stride) {}

  // The words must be 0 at first.
  void Write(uint64_t number, int width) {
    Advance(width, [&](Word& word, int shift, int done) {
      word |= static_cast<Word>(number >> done << shift);
    });
  }

  uint64_t Read(int width) {
    uint64_t number = 0;
    Advance(width, [&](Word word, int shift, int done) {
      number |= static_cast<uint64_t>(word) >> shift << done;
    });
    return number & ((uint64_t{1} << width) - 1);
  }

 private:
  static constexpr int kWordBits = 8 * sizeof(Word);

  // Visits each word that has some of the next `width` bits: with the place of the first in it,
  // and the count of those before.
  template <class Visit>
  void Advance(int width, const Visit& visit) {
    for (int done = 0; done < width;) {
      const auto shift = static_cast<int>(bit_ % kWordBits);
      const int taken = std::min(width - done, kWordBits - shift);
      visit(words_[bit_ / kWordBits * stride_], shift, done);
      done += taken;
      bit_ += taken;
    }
  }

  Word* words_;
  int64_t stride_;
  int64_t bit_ = 0;
};

// What the attributes say of the stream.
class CodeStream {
 public:
  explicit CodeStream(Attributes& attrs) {
    const bool has_bits = attrs.Has("bits");
    Require(attrs.Has("radix") != has_bits && attrs.Has("group_size") != has_bits,
            {"it needs either bits, or both radix and group_size"});
    if (has_bits) {
      const int64_t bits = attrs.Int("bits");
      Require(bits >= 1 && bits <= 8, {"bits is ", bits, "; expected 1 to 8"});
      radix_ = int64_t{1} << bits;
    } else {
      radix_ = attrs.Int("radix");
      group_size_ = attrs.Int("group_size");
      Require(radix_ >= 2 && radix_ <= 256, {"radix is ", radix_, "; expected 2 to 256"});
      Require(group_size_ > 0, {"group_size is ", group_size_, ", and must be positive"});
    }
    for (int64_t digit = 0; digit < group_size_; ++digit) {
      Require(limit_ <= INT64_MAX / radix_,
              {group_size_, " digits of radix ", radix_, " do not fit an int64"});
      limit_ *= radix_;
    }
    width_ = 64 - std::countl_zero(static_cast<uint64_t>(limit_ - 1));
  }

  int64_t WordsFor(int64_t codes, DataType word_type) const {
    return CeilDiv(CheckedMul(CeilDiv(codes, group_size_), width_), BitsOf(word_type));
  }

  // In both of these, the codes and the words of a row are `stride` apart.
  template <class Word>
  void PackRow(const uint8_t* codes, int64_t count, int64_t stride, Word* words) const {
    BitCursor<Word> cursor(words, stride);
    for (int64_t first = 0; first < count; first += group_size_) {
      int64_t number = 0;
      for (int64_t i = std::min(first + group_size_, count); i-- > first;) {
        const uint8_t code = codes[i * stride];
        if (code >= radix_) Fail({"code ", code, " is outside [0, ", radix_ - 1, "]"});
        number = number * radix_ + code;
      }
      cursor.Write(static_cast<uint64_t>(number), width_);
    }
  }

  template <class Word>
  void UnpackRow(const Word* words, int64_t count, int64_t stride, uint8_t* codes) const {
    BitCursor<const Word> cursor(words, stride);
    for (int64_t first = 0; first < count; first += group_size_) {
      auto number = static_cast<int64_t>(cursor.Read(width_));
      if (number >= limit_) Fail({"group ", number, " is outside [0, ", limit_ - 1, "]"});
      // The last digit needs no division, and with `bits` it is the only one.
      const int64_t last = first + group_size_ - 1;
      for (int64_t i = first; i < std::min(last, count); ++i, number /= radix_) {
        codes[i * stride] = static_cast<uint8_t>(number % radix_);
      }
      if (last < count) codes[last * stride] = static_cast<uint8_t>(number);
    }
  }

 private:
  int64_t radix_ = 0;
  int64_t group_size_ = 1;
  int64_t limit_ = 1;  // Every group's number is below it.
  int width_ = 0;      // Of such a number, in bits.
};

// Calls body(offset in x, offset in y, stride) for each row. The two differ only along `axis`.
void ForEachPackedRow(RuntimeContext& rt, const Tensor& x, const Tensor& y, int axis,
                      utils::FunctionRef<void(int64_t, int64_t, int64_t)> body) {
  if (y.empty()) return;
  const AroundAxis from(x.shape(), axis);
  const int64_t length = y.dim(axis);
  const double cost = 4 * static_cast<double>(std::max(from.length, length));
  rt.ParallelFor(from.outer * from.inner, cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t inner = row % from.inner;
      const int64_t block = row - inner;
      body(block * from.length + inner, block * length + inner, from.inner);
    }
  });
}

class PackCodes final : public KernelBase {
 public:
  explicit PackCodes(Attributes& attrs)
      : stream_(attrs), axis_(attrs.Int("axis", -1)), type_(attrs.Type("output_type", kUint8)) {
    Require(type_ == kUint8 || type_ == kUint32, {"output_type must be uint8 or uint32"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireType(x, kUint8, "X");
    const int axis = Axis(axis_, x.rank());
    Shape shape = x.shape();
    shape[axis] = stream_.WordsFor(x.dim(axis), type_);
    Tensor y = rt.Zeros(type_, shape);
    Dispatch(StorageWords(), type_, [&]<class Word>() {
      ForEachPackedRow(rt, x, y, axis, [&](int64_t from, int64_t to, int64_t stride) {
        stream_.PackRow(x.Data<uint8_t>() + from, x.dim(axis), stride, y.MutableData<Word>() + to);
      });
    });
    rt.SetOutput(0, y);
  }

 private:
  CodeStream stream_;
  int64_t axis_;
  DataType type_;
};

class UnpackCodes final : public KernelBase {
 public:
  explicit UnpackCodes(Attributes& attrs) : stream_(attrs), axis_(attrs.Int("axis", -1)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (x.type() != kUint8) RequireType(x, kUint32, "X");
    const int axis = Axis(axis_, x.rank());
    const int64_t count = ReadInt(rt.Input(1), "count");
    Require(count >= 0, {"count is negative"});
    const int64_t words = stream_.WordsFor(count, x.type());
    Require(x.dim(axis) == words,
            {count, " codes take ", words, " words, and axis ", axis, " has ", x.dim(axis)});
    Shape shape = x.shape();
    shape[axis] = count;
    Tensor& y = rt.Output(0, kUint8, shape);
    Dispatch(StorageWords(), x.type(), [&]<class Word>() {
      ForEachPackedRow(rt, x, y, axis, [&](int64_t from, int64_t to, int64_t stride) {
        stream_.UnpackRow(x.Data<Word>() + from, count, stride, y.MutableData<uint8_t>() + to);
      });
    });
  }

 private:
  CodeStream stream_;
  int64_t axis_;
};

}  // namespace

void RegisterPackingKernels() {
  Register<PackCodes>("Pack", {1, 1});
  Register<UnpackCodes>("Unpack", {2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
