//===- Array.h - Host arrays and .npy files ---------------------*- C++ -*-===//

#ifndef PTO_RUNTIME_ARRAY_H
#define PTO_RUNTIME_ARRAY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace mlir::pto {

enum class ElementType : uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  F8E4M3FN,
  F8E5M2,
  F8E4M3FNUZ,
  F8E5M2FNUZ,
  F8E8M0FNU,
  /// Two 4-bit floats in a byte, the one of even index in the low half.
  F4E2M1x2,
  /// Bytes whose meaning a file does not state: numpy's `V1` and `V2`.
  Raw8,
  Raw16,
};

/// The name that MLIR has for `type`, where it has one.
llvm::StringRef getName(ElementType type);
unsigned getByteSize(ElementType type);
/// Reads names as MLIR (`ui8`), numpy (`uint8`) and launch files (`u8`) spell
/// them.
std::optional<ElementType> parseElementType(llvm::StringRef name);

/// A dense row-major array in host memory. Pages take memory only once they are
/// touched, so an array may be far larger than the machine.
class Array {
public:
  static llvm::Expected<Array> zeros(ElementType type,
                                     llvm::ArrayRef<int64_t> shape);

  /// Finite values of moderate size, which depend on the arguments alone:
  /// floats in [-1, 1], scales in [1/4, 4], integers in [-8, 8) or [0, 16), and
  /// any 4-bit float.
  static llvm::Expected<Array>
  random(ElementType type, llvm::ArrayRef<int64_t> shape, uint64_t seed);

  /// Reads a `.npy` file of any version, byte order and axis order. Writing to
  /// the array does not change the file.
  static llvm::Expected<Array> loadNpy(llvm::StringRef path);
  /// The same, from a copy of the file's bytes.
  static llvm::Expected<Array> parseNpy(llvm::StringRef bytes);

  /// Writes a `.npy` file. An array that came from one keeps its type there.
  /// Where `stream` is a file, long runs of zeros become holes.
  void writeNpy(llvm::raw_ostream &stream) const;

  /// Takes the elements as `newType`. That works where the array's type is how
  /// files hold `newType` (bf16 as `uint16` or `V2`; narrower floats as `uint8`
  /// or `V1`), and between integers of one size. Bytes that hold just one 4-bit
  /// value each are refused.
  llvm::Error reinterpretAs(ElementType newType);

  ElementType getType() const { return type; }
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  llvm::ArrayRef<uint8_t> getBytes() const { return bytes; }
  llvm::MutableArrayRef<uint8_t> getBytes() { return bytes; }

  /// The number of values: twice that of the elements for `F4E2M1x2`.
  uint64_t getNumValues() const;
  double getValue(uint64_t index) const;

  /// As in `64x32xbf16`.
  std::string describe() const;

private:
  struct Unmap {
    size_t size;
    void operator()(void *address) const;
  };

  Array(ElementType type, llvm::ArrayRef<int64_t> shape)
      : type(type), shape(shape) {}

  ElementType type;
  llvm::SmallVector<int64_t, 4> shape;
  std::unique_ptr<void, Unmap> mapping{nullptr, Unmap{0}};
  llvm::MutableArrayRef<uint8_t> bytes;
  /// The numpy type of the file that the array came from.
  std::string fileType;
};

struct Tolerance {
  double relative = 0, absolute = 0;
};

/// Succeeds if `|actual - expected| <= absolute + relative * |expected|` holds
/// for all values; NaN matches NaN. The error counts the values that differ and
/// shows the first few.
llvm::Error compare(const Array &actual, const Array &expected,
                    Tolerance tolerance = {});

} // namespace mlir::pto

#endif // PTO_RUNTIME_ARRAY_H
