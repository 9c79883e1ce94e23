//===- Dependences.h - Whether two accesses may change places -------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_DEPENDENCES_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_DEPENDENCES_H

#include "Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// A read or a write that an op declares. An op of any dialect that declares
/// nothing reads and writes all of global memory.
struct Access {
  bool operator==(const Access &) const = default;

  /// Null unless it is an access of that kind.
  WindowOp getWindow() const {
    return target ? target.getDefiningOp<WindowOp>() : nullptr;
  }
  ViewOp getView() const {
    return target ? target.getDefiningOp<ViewOp>() : nullptr;
  }
  bool isGlobal() const { return !getView(); }

  Operation *op;
  bool isWrite;
  /// A view, a window, a pointer or a memref; or null, for any global memory.
  Value target;
};

/// The accesses of `op` itself, without those in its regions.
SmallVector<Access, 2> getOwnAccesses(Operation *op);

/// The accesses of global memory by `op` and the ops within it.
SmallVector<Access> getGlobalAccesses(Operation *op);

/// Whether `op` or an op within it reads global memory.
bool readsGlobalMemory(Operation *op);

enum class Overlap : uint8_t {
  None,
  /// Only if the caller passes arrays that overlap, which `llvm.noalias` on
  /// either argument would rule out.
  ByArguments,
  Possible,
};

/// Whether two accesses may touch the same bytes, at any time.
Overlap getOverlap(const Access &a, const Access &b);

/// Whether the order of two accesses may matter, even if arguments `areApart`.
inline bool mayDepend(const Access &a, const Access &b, bool areApart = false) {
  return (a.isWrite || b.isWrite) &&
         getOverlap(a, b) > (areApart ? Overlap::ByArguments : Overlap::None);
}

/// The branch around `op` that runs only if arguments are apart, if any.
scf::IfOp findApartBranch(Operation *op);

/// A write that may change what `reader` reads of global memory, within an op
/// after it and before `end`, which is later in the same block.
std::optional<Access> findClobberBefore(Operation *reader, Operation *end);

/// A write in `loop` that may change what `reader` reads of global memory on
/// the same trip or a later one.
std::optional<Access> findClobberInLoop(Operation *reader, scf::ForOp loop);

/// Finds the loads of one word that may go through the scalar cache, which does
/// not see the kernel's own stores.
class ScalarLoads {
public:
  enum class Kind : uint8_t {
    None,
    /// The kernel may write the word, but only later.
    BeforeWrites,
    Constant,
  };

  explicit ScalarLoads(Kernel &kernel);
  Kind classify(LoadOp load) const;

private:
  Block &body;
  SmallVector<Access> firstWrites;
};

/// Whether `first` can run before `second` does, in one run of `scope`.
bool mayPrecede(Operation *first, Operation *second, Block *scope);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_DEPENDENCES_H
