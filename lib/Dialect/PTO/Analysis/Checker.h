//===- Checker.h - Gives a verdict on a program ---------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_CHECKER_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_CHECKER_H

#include "FlagFlow.h"
#include "HazardFlow.h"
#include "Witness.h"

namespace mlir::pto::ordering {

/// A fault that the flows could not rule out.
struct Suspicion {
  Witness::Kind kind;
  Node *node;
  Guard guard;
  std::optional<FlagId> flag = {};
  /// Set for a race.
  const Dependence *dependence = nullptr;
};

struct Checks {
  bool races = true;
  /// Whether event ids must fit the target.
  bool ids = true;
  bool samePipe = true;
  bool warningsAreErrors = false;
};

/// From best to worst. A same-pipe warning leaves a program `Proved`.
enum class Verdict { Proved, Unproven, Faulty };

/// Emits a diagnostic for each fault, and for each doubt that is left.
Verdict checkProgram(Program &program, const Checks &checks);

/// The dependences of all kernels, ordered by `getRank`.
std::vector<Dependence> findDependences(HazardFinder &finder,
                                        const HazardQuery &query = {});

/// Misuses of flags that cannot be ruled out. With `ids`, also ids that may not
/// fit the target.
SmallVector<Suspicion> findFlagSuspicions(Program &program, bool ids);

/// Reports the pipes, and with `ids` the constant ids, that the target lacks.
LogicalResult checkProfile(Program &program, KernelNode *kernel, bool ids);

/// Runs launches that the suspicions suggest. Returns one witness for each
/// distinct fault.
std::vector<Witness> findWitnesses(Program &program, HazardFinder &finder,
                                   KernelNode *kernel,
                                   ArrayRef<Suspicion> suspicions);

/// Whether `witness` shows the fault that `suspicion` is about.
bool confirms(const Program &program, const Witness &witness,
              const Suspicion &suspicion);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_CHECKER_H
