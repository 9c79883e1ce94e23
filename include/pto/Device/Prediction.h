//===- Prediction.h - A launch's time on a whole GPU ------------*- C++ -*-===//

#ifndef PTO_DEVICE_PREDICTION_H
#define PTO_DEVICE_PREDICTION_H

#include "llvm/Support/JSON.h"

#include <string>

namespace mlir::pto {

struct Prediction {
  double microseconds = 0;
  /// What takes the most of that time, as in "memory latency".
  std::string bound;
  /// The achieved shares, from 0 to 1, of the chip's peak rates.
  double matrixShare = 0, memoryShare = 0;
  /// Why no measurement backs the figure; empty if some do.
  std::string whyUncalibrated;
  /// What the chip's model was given and the parameters that it used.
  llvm::json::Object details;
};

} // namespace mlir::pto

#endif // PTO_DEVICE_PREDICTION_H
