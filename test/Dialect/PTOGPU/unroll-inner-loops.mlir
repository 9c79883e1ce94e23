// RUN: pto-opt %s --ptogpu-unroll-inner-loops | FileCheck %s

!half = tensor<64x32xf16>
!sums = tensor<64x64xf32>
!view = !ptogpu.view<64x64xf16>

// CHECK-LABEL: @slices_of_a_step
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: ptogpu.read %{{.*}}[%c0, %c0{{.*}}]
// CHECK: %[[FIRST:.*]] = ptogpu.mma
// CHECK: ptogpu.read %{{.*}}[%c0, %c32{{.*}}]
// CHECK: ptogpu.mma %{{.*}}, %{{.*}}, %[[FIRST]]
func.func @slices_of_a_step(%p: !llvm.ptr<1>, %n: index) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c32 = arith.constant 32 : index
  %sum = scf.for %k = %c0 to %n step %c64 iter_args(%outer = %start) -> !sums {
    %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %in, %v below [%c64, %c64] : !view
    %step = scf.for %slice = %c0 to %c64 step %c32 iter_args(%inner = %outer) -> !sums {
      %a = ptogpu.read %v[%c0, %slice] below [%c64, %c64] : !view -> !half
      %b = ptogpu.transpose %a : !half -> tensor<32x64xf16>
      %next = ptogpu.mma %a, %b, %inner depth %c32 : !half, tensor<32x64xf16> -> !sums
      scf.yield %next : !sums
    }
    scf.yield %step : !sums
  }
  return %sum : !sums
}
