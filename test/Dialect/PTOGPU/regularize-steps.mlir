// RUN: pto-opt %s --ptogpu-regularize-steps=remarks --verify-diagnostics | FileCheck %s

!sums = tensor<64x64xf32>
!view = !ptogpu.view<64x96xf16>

// Two slices of 48 become one product of 64. The matrix ends where the old trips did.
// CHECK-LABEL: @joined
// CHECK: %[[END:.*]] = arith.minsi
// CHECK: scf.for
// CHECK: ptogpu.window {{.*}} shape [%{{.*}}, %[[END]]] {{.*}} extent [%c64{{.*}}, %c64{{.*}}]
// CHECK: ptogpu.copy {{.*}} !ptogpu.view<64x64xf16>
// CHECK: ptogpu.mma {{.*}} depth %c64{{.*}} tensor<64x64xf16>, tensor<64x64xf16>
// CHECK-NEXT: scf.yield
func.func @joined(%p: !llvm.ptr<1>, %size: i32) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c48 = arith.constant 48 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %n = arith.index_cast %size : i32 to index
  // expected-remark @+1 {{this loop takes 64 of k on each trip, and not 96}}
  %sum = scf.for %k = %c0 to %n step %c96 iter_args(%acc = %start) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c96] : !llvm.ptr<1>
    %x = ptogpu.alloc 12288 staging
    %u = ptogpu.view %x[%c0] : !view
    ptogpu.copy %w, %u below [%c64, %c96] : !view
    %a0 = ptogpu.read %u[%c0, %c0] below [%c64, %c96] : !view -> tensor<64x48xf16>
    %b0 = ptogpu.transpose %a0 : tensor<64x48xf16> -> tensor<48x64xf16>
    %half = ptogpu.mma %a0, %b0, %acc depth %c48 : tensor<64x48xf16>, tensor<48x64xf16> -> !sums
    %a1 = ptogpu.read %u[%c0, %c48] below [%c64, %c96] : !view -> tensor<64x48xf16>
    %b1 = ptogpu.transpose %a1 : tensor<64x48xf16> -> tensor<48x64xf16>
    %next = ptogpu.mma %a1, %b1, %half depth %c48 : tensor<64x48xf16>, tensor<48x64xf16> -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}

// The slices overlap, so they are no product of the whole.
// CHECK-LABEL: @overlapping
// CHECK-COUNT-2: ptogpu.mma {{.*}} depth %c48 :
func.func @overlapping(%p: !llvm.ptr<1>, %size: i32) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %c48 = arith.constant 48 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %n = arith.index_cast %size : i32 to index
  %sum = scf.for %k = %c0 to %n step %c96 iter_args(%acc = %start) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c96] : !llvm.ptr<1>
    %x = ptogpu.alloc 12288 staging
    %u = ptogpu.view %x[%c0] : !view
    ptogpu.copy %w, %u below [%c64, %c96] : !view
    %a0 = ptogpu.read %u[%c0, %c0] below [%c64, %c96] : !view -> tensor<64x48xf16>
    %b0 = ptogpu.transpose %a0 : tensor<64x48xf16> -> tensor<48x64xf16>
    %half = ptogpu.mma %a0, %b0, %acc depth %c48 : tensor<64x48xf16>, tensor<48x64xf16> -> !sums
    %a1 = ptogpu.read %u[%c0, %c40] below [%c64, %c96] : !view -> tensor<64x48xf16>
    %b1 = ptogpu.transpose %a1 : tensor<64x48xf16> -> tensor<48x64xf16>
    %next = ptogpu.mma %a1, %b1, %half depth %c48 : tensor<64x48xf16>, tensor<48x64xf16> -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}
