//===- Trace.h - Chrome trace events --------------------------------------===//

#ifndef PTO_LIB_SIMULATOR_TRACE_H
#define PTO_LIB_SIMULATOR_TRACE_H

#include "pto/Dialect/PTO/IR/PTOAttrs.h"
#include "llvm/Support/JSON.h"

namespace mlir::pto::sim {

/// Writes a process for each block and a track for each pipe. A viewer's
/// microsecond is one modelled cycle.
class Trace {
public:
  explicit Trace(raw_ostream &stream);
  ~Trace();

  void beginBlock(uint64_t index);
  void addOp(Operation *op, Pipe pipe, uint64_t start, uint64_t cycles);
  /// Joins the ops that run on two pipes in the given cycles.
  void addArrow(StringRef name, Pipe from, uint64_t fromCycle, Pipe to,
                uint64_t toCycle);

private:
  void addEvent(StringRef phase, StringRef name, Pipe pipe,
                llvm::json::Object fields);

  llvm::json::OStream json;
  uint64_t numBlocks = 0;
  uint64_t numArrows = 0;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_TRACE_H
