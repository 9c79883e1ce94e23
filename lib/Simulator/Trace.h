//===- Trace.h - Chrome trace events --------------------------------------===//

#ifndef PTO_LIB_SIMULATOR_TRACE_H
#define PTO_LIB_SIMULATOR_TRACE_H

#include "Core.h"
#include "llvm/Support/JSON.h"

namespace mlir::pto::sim {

/// Writes a process for each block and a track for each pipe of each core. A
/// viewer's microsecond is one modelled cycle.
class Trace {
public:
  Trace(raw_ostream &stream, unsigned numCores);
  ~Trace();

  void beginBlock(uint64_t index);
  void addOp(Operation *op, unsigned track, uint64_t start, uint64_t cycles);
  /// Joins the ops that run on two tracks in the given cycles.
  void addArrow(StringRef name, unsigned from, uint64_t fromCycle, unsigned to,
                uint64_t toCycle);

private:
  void addEvent(StringRef phase, StringRef name, unsigned track,
                llvm::json::Object fields);

  llvm::json::OStream json;
  unsigned numCores;
  uint64_t numBlocks = 0;
  uint64_t numArrows = 0;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_TRACE_H
