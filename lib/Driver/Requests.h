//===- Requests.h - What a launch may ask of which device -------*- C++ -*-===//

#ifndef PTO_LIB_DRIVER_REQUESTS_H
#define PTO_LIB_DRIVER_REQUESTS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <map>

namespace mlir::pto {

enum class DeviceKind : uint8_t { Emulator, Simulator, Hip };

/// Whether each of these options of `pto-run` was given.
struct Requests {
  bool save = false, expect = false;
  bool trace = false, profile = false, memoryLatency = false;
  bool onlyWorkgroups = false;
  bool predict = false, chipModel = false;
};

/// Refuses what the device, or another of the requests, rules out.
llvm::Error checkRequests(DeviceKind device, const Requests &requests);

/// Reads the JSON of `--chip-model`.
llvm::Expected<std::map<std::string, double>>
parseChipModel(llvm::StringRef bytes);

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_REQUESTS_H
