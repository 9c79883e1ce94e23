//===- Device.cpp - Where kernels run -------------------------------------===//

#include "pto/Device/Device.h"

using namespace llvm;
using namespace mlir::pto;

char LaunchFault::ID = 0;

void LaunchFault::log(raw_ostream &stream) const {
  interleave(
      findings, stream,
      [&](const Finding &finding) { stream << finding.message; }, "\n");
}

Dim3 LaunchOptions::getWorkgroup(const Signature &kernel) const {
  return workgroup.value_or(
      kernel.requiredWorkgroup.value_or(Dim3{kernel.maxWorkgroupSize, 1, 1}));
}
