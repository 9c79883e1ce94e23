//===- Device.h - The simulator as a device ---------------------*- C++ -*-===//

#ifndef PTO_SIMULATOR_DEVICE_H
#define PTO_SIMULATOR_DEVICE_H

#include "pto/Device/Device.h"
#include "pto/Simulator/Simulator.h"

#include <memory>

namespace mlir::pto {
namespace sim {

/// A kernel as the simulator runs it. The IR must outlive it.
class KernelIR : public Executable {
public:
  explicit KernelIR(func::FuncOp kernel, Order order = Order::Explicit);

  static bool classof(const Executable *executable) {
    return executable->getKind() == Kind::IR;
  }

  func::FuncOp getKernel() const { return kernel; }
  Order getOrder() const { return order; }
  const Signature &getSignature() const { return signature; }

  /// The place that the `location` of a finding or a note stands for. That is
  /// the kernel if it is null.
  Location getLocation(const void *location) const;

private:
  func::FuncOp kernel;
  Order order;
  Signature signature;
};

/// Makes the checks that machine code cannot: `assume`, `noalias`,
/// `uninitialised` and `view-size`. It takes the kernel in program order,
/// changes no buffer, and computes data only where the checks depend on it.
llvm::Expected<RunReport> dryRun(const KernelIR &kernel,
                                 ArrayRef<KernelArgument> arguments,
                                 const LaunchOptions &options);

} // namespace sim

/// It runs a `sim::KernelIR`.
std::unique_ptr<Device> createSimulatorDevice();

} // namespace mlir::pto

#endif // PTO_SIMULATOR_DEVICE_H
