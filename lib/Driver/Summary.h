//===- Summary.h - What pto-run says of a launch ----------------*- C++ -*-===//

#ifndef PTO_LIB_DRIVER_SUMMARY_H
#define PTO_LIB_DRIVER_SUMMARY_H

#include "pto/Device/Device.h"

#include "llvm/Support/JSON.h"

namespace mlir::pto {

/// For people: where the kernel ran, and what was seen.
std::string summarize(const RunReport &report);

/// For `--counters`.
llvm::json::Object getCounters(const RunReport &report);

/// Says what `kernel` takes, to one who gave it `given` arguments.
std::string describeWrongCount(const Signature &kernel, size_t given);

/// How to turn off the check that `finding` comes from, or nothing.
std::string getWayOut(const Finding &finding);

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_SUMMARY_H
