//===- Renaming.h - Tells the symbols of a block's cores apart ------------===//
//
// Cores that run the same code share its symbols, but not their values. And
// what two cores load from the same constant array has two symbols, but one
// value. A question about several cores first restates each core's part.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_RENAMING_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_RENAMING_H

#include "../Model/Program.h"

namespace mlir::pto::ordering {

/// The core that an expression is about.
enum class Side { Cube, AnyVector, FirstVector, SecondVector };

inline Side getSide(Core core) {
  return core == Core::Cube ? Side::Cube : Side::AnyVector;
}

/// Symbols of a vector core, each with the cube's value that it equals.
using Equalities = llvm::SmallDenseMap<const Atom *, Expr, 8>;

/// One core at one time.
struct Viewpoint {
  Side side;
  Equalities equal = Equalities();
  /// If set, the core is on a later trip of this loop than in another viewpoint
  /// of the same question.
  const LoopNode *ahead = nullptr;
};

class Renamer {
public:
  Renamer(Program &program, KernelNode *kernel);

  Expr rename(Expr expr, const Viewpoint &viewpoint);
  /// Whether `expr` may change in `loop` while its trip stays the same. A
  /// symbol that is a function of unchanging values does not.
  bool variesApartFromTrip(Expr expr, const LoopNode *loop);
  /// `loop->lastTrip`, in closed form if there is one.
  Expr getLastTrip(const LoopNode *loop) const;

private:
  /// A symbol that is a function of `operands`.
  struct Application {
    SmallVector<intptr_t> function;
    SmallVector<Expr, 2> operands;
  };

  void noteDefinition(const DefineNode *node, const BitVector &isWritten);
  void noteExit(const LoopNode *loop);
  Expr renameSymbol(const Atom *symbol, const Viewpoint &viewpoint);
  Expr copy(const Atom *symbol);

  Program &program;
  KernelNode *kernel;
  DenseMap<const Atom *, Application> applications;
  DenseMap<const Atom *, Expr> lastTrips;
  /// Unknowns that are the same on every core.
  DenseSet<const Atom *> shared;
  /// By the side, and by whether it is ahead.
  DenseMap<std::tuple<const Atom *, Side, unsigned>, Expr> copies;
  /// Value numbering: by a function and its renamed operands.
  std::map<SmallVector<intptr_t>, Expr> numbered;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_RENAMING_H
