//===- Exchange.h - Exchange the operands of MFMAs --------------*- C++ -*-===//
//
// An MFMA with its operands exchanged gives its result transposed between the
// lanes. Shuffles can do the same to any value, slowly. So the rewrite first
// asks for transposed accumulators, and computes the stored values from those.
// Later each request moves back through its chain of MFMAs, and shuffles serve
// whatever else enters or leaves the chain. Every step keeps the meaning; the
// proofs only see to it that no shuffle lands in the chain's loop.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_EXCHANGE_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_EXCHANGE_H

#include "StoreGroup.h"

namespace mlir::ptogpu::upstream {

/// The values of a group of stores, as they would be after the exchange.
class Exchange {
public:
  /// Sets `reason` if it fails.
  static std::optional<Exchange> find(const StoreGroup &group,
                                      LaneAnalysis &lanes, StringRef &reason);

  /// Returns the elements that `arrangement` describes. They depend on requests
  /// that `exchangeProducts` has to serve.
  SmallVector<Element> build(ImplicitLocOpBuilder &b,
                             BlockSize blockSize) const;

  Arrangement arrangement;

private:
  class Finder;

  /// A vector with one element for each register of an accumulator.
  struct Node {
    enum Kind : uint8_t { Accumulator, Splat, Elementwise, Shuffled } kind;
    SmallVector<Element, 4> elements;
    SmallVector<unsigned, 2> operands;
  };

  /// Operands come before their users.
  SmallVector<Node> nodes;
  SmallVector<unsigned> stored;
};

/// Serves all requests in `kernel`. A user in one of `slowPaths` that needs an
/// accumulator as it was gets its shuffles there.
void exchangeProducts(FunctionOpInterface kernel, BlockSize blockSize,
                      const DenseSet<Block *> &slowPaths);

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_EXCHANGE_H
