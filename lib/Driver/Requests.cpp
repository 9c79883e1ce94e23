//===- Requests.cpp - What a launch may ask of which device ---------------===//

#include "Driver/Requests.h"

#include "Support/Error.h"
#include "Support/Input.h"

#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace mlir::pto;

Error mlir::pto::checkRequests(DeviceKind device, const Requests &requests) {
  std::pair<bool, StringRef> emulatorOnly[] = {
      {requests.profile, "--profile"},
      {requests.memoryLatency, "--memory-latency"},
      {requests.predict, "--predict"}};
  for (auto [given, flag] : emulatorOnly)
    if (given && device != DeviceKind::Emulator)
      return makeError("{0} needs --device=emu", flag);
  if ((requests.trace || requests.onlyWorkgroups) && device == DeviceKind::Hip)
    return makeError("{0} needs --device=emu or --device=sim",
                     requests.trace ? "--trace" : "--only-workgroup");

  if (requests.chipModel && !requests.predict)
    return makeError("--chip-model needs --predict");
  std::pair<bool, StringRef> needRun[] = {
      {requests.save, "--save"},
      {requests.expect, "--expect"},
      {requests.trace, "--trace"},
      {requests.profile, "--profile"},
      {requests.memoryLatency, "--memory-latency"},
      {requests.onlyWorkgroups, "--only-workgroup"}};
  for (auto [given, flag] : needRun)
    if (given && requests.predict)
      return makeError("{0} cannot be used with --predict, which does not run "
                       "the launch",
                       flag);
  return Error::success();
}

Expected<std::map<std::string, double>>
mlir::pto::parseChipModel(StringRef bytes) {
  std::string text = decodeText(bytes);
  if (std::optional<TextFault> fault = checkText(text))
    return makeError("line {0}: {1}", fault->line, fault->message);
  return json::parse<std::map<std::string, double>>(text, "parameters");
}
