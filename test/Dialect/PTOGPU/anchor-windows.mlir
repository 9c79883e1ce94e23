// RUN: pto-opt %s --ptogpu-anchor-windows | FileCheck %s

!sums = tensor<64x64xf32>

// The first window follows itself along its rows. The second leaves gaps.
// CHECK-LABEL: @moving_offsets
// CHECK: scf.for %[[K:.*]] = %c0 to
// CHECK: ptogpu.window %arg0[%c0] shape {{.*}} extent [%c16, %c64]
// CHECK-NOT: origin [%c0, %c0]
// CHECK: ptogpu.window %arg0[%[[K]]] shape [%c64, %c8] {{.*}} origin [%c0, %c0]
func.func @moving_offsets(%p: !llvm.ptr<1>, %pitch: index, %n: index) -> !sums
    attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %sum = scf.for %k = %c0 to %n step %c16 iter_args(%acc = %start) -> !sums {
    %offset = arith.muli %k, %pitch : index
    %rows = ptogpu.window %p[%offset] shape [%c16, %c64] strides [%pitch, %c1]
        origin [%c0, %c0] extent [%c16, %c64] : !llvm.ptr<1>
    %b = ptogpu.load %rows : tensor<16x64xf16>
    %cols = ptogpu.window %p[%k] shape [%c64, %c8] strides [%pitch, %c1]
        origin [%c0, %c0] extent [%c64, %c8] : !llvm.ptr<1>
    %a = ptogpu.load %cols : tensor<64x16xf16>
    %next = ptogpu.mma %a, %b, %acc depth %c16 : tensor<64x16xf16>, tensor<16x64xf16> -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}
