//===- LaneAnalysis.h - What each lane computes -----------------*- C++ -*-===//
//
// Evaluates a kernel's integers as polynomials. Where that needs a fact that it
// cannot prove, such as that an `i32` does not wrap or that a select takes its
// usual side, it assumes the fact and returns it as a condition to be tested at
// run time. Arithmetic of 64 bits is taken not to overflow, as `affine` does.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_LANEANALYSIS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_LANEANALYSIS_H

#include "Elements.h"
#include "Polynomial.h"

#include "Dialect/PTOGPU/Analysis/Launch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

namespace mlir::ptogpu::upstream {

constexpr unsigned kAllLaneBits = kWaveSize - 1;

/// How far a search follows operands, so that it cannot overflow the stack.
constexpr unsigned kMaxDepth = 128;

/// Both ends are included, and the extreme values stand for no bound.
struct Interval {
  bool isWithin(int64_t least, int64_t most) const {
    return low >= least && high <= most;
  }

  int64_t low = INT64_MIN, high = INT64_MAX;
};

/// The numbers that a memref holds are its elements, at these positions.
/// The strides of its dimensions are followed by their sizes.
enum MemRefField : uint8_t { BufferBytes, Offset, FirstStride };

struct Atom {
  /// A sign-extended integer. If null, the atom is a quotient rounded down.
  Element element;
  Polynomial dividend, divisor;
  unsigned varyingBits = 0;
  Interval range;
};

/// That an `i1` has the value `expected`, or else that 0 <= `number` <= `most`.
struct Condition {
  Element flag;
  bool expected = true;
  Polynomial number;
  int64_t most = INT64_MAX;
};

/// Each is to be tested only where those before it hold.
using Conditions = llvm::SmallSetVector<const Condition *, 4>;

class LaneAnalysis {
public:
  LaneAnalysis(FunctionOpInterface kernel, BlockSize blockSize)
      : kernel(kernel), blockSize(blockSize) {}

  BlockSize getBlockSize() const { return blockSize; }
  size_t getNumThreads() const {
    return blockSize[0] * blockSize[1] * blockSize[2];
  }
  const Atom &getAtom(AtomId id) const { return atoms[id]; }

  /// An integer, modulo 2 to the power of its width, if `conditions` hold.
  Polynomial evaluate(Element element, Conditions &conditions);
  Polynomial evaluate(OpFoldResult value, Conditions &conditions);
  /// The same with no modulus.
  Polynomial evaluateSigned(Element element, Conditions &conditions);
  SmallVector<Polynomial> evaluate(AffineMap map, ValueRange operands,
                                   Conditions &conditions);

  /// Adds a condition, unless it is known to hold.
  void assume(Element flag, bool expected, Conditions &conditions);
  void assumeNotNegative(const Polynomial &number, Conditions &conditions,
                         int64_t most = INT64_MAX);
  /// False if it is known to fail for some lane of every wave.
  bool canHold(const Condition &condition);

  /// The lane bits whose change may change a value of any type, as a mask.
  unsigned getVaryingBits(Value value);
  unsigned getVaryingBits(const Polynomial &number) const;
  /// The same for the atoms of `number` alone.
  unsigned getOpaqueBits(const Polynomial &number) const;

  /// Whether a wave runs `block` with all of its lanes, or not at all.
  bool isConvergent(Block *block);

private:
  struct Form {
    Polynomial number;
    Conditions conditions;
    /// These hold whether or not the conditions do.
    unsigned varyingBits = 0;
  };

  Form getForm(Element element);
  Form makeOpaque(Element element);
  Polynomial addAtom(Atom atom);
  Interval getRange(const Polynomial &number) const;
  unsigned findVaryingBits(Value value);
  unsigned getControlBits(Operation *op);
  unsigned findCarriedBits(BlockArgument carried);

  // The meaning of each op, in Arithmetic.cpp.
  using Result = std::optional<Polynomial>;
  Result evaluateOp(Element result, Conditions &conditions);
  Result evaluateId(Operation *op);
  Result evaluateArith(Element result, Conditions &conditions);
  Result evaluateDivision(Element result, Conditions &conditions);
  Result evaluateBitwise(Element result, Conditions &conditions);
  Result evaluateExtreme(Element result, Conditions &conditions);
  Result evaluateSelect(Element result, Conditions &conditions);
  Result evaluateComparison(Element result, Conditions &conditions);
  Result evaluateAffine(Element result, Conditions &conditions);
  Polynomial evaluateUnsigned(Element element, Conditions &conditions);
  Polynomial evaluate(AffineExpr expr, ArrayRef<Polynomial> dims,
                      ArrayRef<Polynomial> symbols);
  Polynomial divide(const Polynomial &dividend, const Polynomial &divisor);
  Polynomial modulo(const Polynomial &dividend, const Polynomial &divisor);
  Result intersectBits(const Polynomial &number, const Polynomial &mask,
                       unsigned width);

  FunctionOpInterface kernel;
  BlockSize blockSize;
  unsigned depth = 0;
  /// In the order that they were found, so that a guess can be taken back.
  llvm::MapVector<Element, Form> forms;
  /// Loop-carried values that vary more than they do at the start.
  DenseSet<Value> diverging;
  std::deque<Atom> atoms;
  std::map<std::pair<Polynomial, Polynomial>, Polynomial> quotients;
  std::deque<Condition> allConditions;
};

/// The bits of an integer or `index`, or of the elements of a vector of them.
unsigned getIntegerWidth(Value value);

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_LANEANALYSIS_H
