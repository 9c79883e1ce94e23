//===- AnalyzedProgram.h - A program and what all flows share -------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_ANALYZEDPROGRAM_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_ANALYZEDPROGRAM_H

#include "LoopAbstraction.h"

namespace mlir::pto::ordering {

/// A program whose nodes know their path conditions, `Node::reached`.
class AnalyzedProgram : public Program {
public:
  /// Fails, with `error` set, if an assumption in `options` is malformed.
  static std::unique_ptr<AnalyzedProgram> build(Operation *root,
                                                const OrderingOptions &options,
                                                std::string &error,
                                                bool inProgramOrder = false);

  /// Holds whenever the end of `list` is reached.
  Guard getReached(const NodeList &list);

  /// Stays valid until the loop gains a predicate.
  LoopAbstraction &getAbstraction(LoopNode *loop, bool isFine);

private:
  DenseMap<LoopNode *, std::unique_ptr<LoopAbstraction>> abstractions[2];
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_ANALYZEDPROGRAM_H
