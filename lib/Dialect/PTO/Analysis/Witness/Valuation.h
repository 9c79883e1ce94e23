//===- Valuation.h - The scalars of one concrete run ----------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_VALUATION_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_VALUATION_H

#include "../Model/Program.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <random>

namespace mlir::pto::ordering {

struct Launch {
  /// Other inputs are 1, or as near as their range allows.
  Model values = Model();
  /// Decides the floats, and the data that `values` leaves open.
  uint64_t seed = 0;

  bool operator==(const Launch &) const = default;
};

/// Gives each symbol the value that a real run could give it. One that cannot
/// be computed is tainted, and so is all that depends on it.
class Valuation {
public:
  Valuation(Program &program, KernelNode *kernel, const Launch &launch,
            Budget &steps);

  /// Makes this a core of the block of `first`, with which it shares GM.
  void joinBlock(const Valuation &first, KernelNode *kernel, int64_t subblock);

  /// A value that the path depends on.
  int64_t decide(Expr expr);
  /// Null if it is tainted.
  std::optional<ConcreteFootprint> locate(const Footprint &footprint);

  void set(Expr symbol, int64_t value) {
    values[symbol.getAtom()->parameter] = value;
  }
  void assign(const Transfer &transfer);
  void define(const DefineNode *node);
  void require(const Requirement &requirement);
  /// Notes what an op does to the memory that scalars are loaded from.
  void write(const IssueNode *node);

  /// The inputs that have been used.
  SmallVector<std::pair<const Atom *, int64_t>> getUsedInputs();

  /// The last integer that each op has loaded.
  ArrayRef<std::pair<const IssueNode *, int64_t>> getLoads() const {
    return loads.getArrayRef();
  }

  /// Cleared once the launch breaks something that the proof assumes.
  bool isValid = true;
  /// Cleared once the path depends on a tainted value.
  bool isCertain = true;

private:
  struct Scalar {
    int64_t value = 0;
    /// The symbol that taints it, if any.
    const Atom *taint = nullptr;
  };
  /// What is known of one buffer.
  struct Contents {
    /// By the address of their first bit.
    std::map<int64_t, uint8_t> bytes;
    /// The bits that the kernel has computed. The rest is the launch's data.
    SmallVector<Range, 0> computed;
  };

  std::optional<int64_t> evaluate(Expr expr, const Atom *&taint);
  Scalar compute(Expr expr, const Atom *symbol);
  Scalar fold(const DefineNode *node);
  Scalar load(const DefineNode *node, int64_t proposed);
  int64_t choose(const Atom *symbol);
  Expr resolve(Expr expr);
  Range getBits(const MemoryUse &use);
  Contents &getContents(uint64_t buffer);

  Program &program;
  const Launch &launch;
  Budget &steps;
  std::vector<int64_t> values;
  std::vector<const Atom *> taints;
  /// The one foreign value that the path has depended on.
  const Atom *pathTaint = nullptr;
  llvm::SmallSetVector<const Atom *, 8> usedInputs;
  bool countsUses = true;
  /// The last evaluation met two sources of taint.
  bool isMixed = false;
  DenseMap<unsigned, Expr> resolved;
  using Memory = std::map<uint64_t, Contents>;
  Memory onChip;
  std::shared_ptr<Memory> global = std::make_shared<Memory>();
  bool isOneOfSeveral = false;
  llvm::MapVector<const IssueNode *, int64_t> loads;
  std::mt19937_64 random;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_VALUATION_H
