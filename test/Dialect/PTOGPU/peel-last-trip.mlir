// RUN: pto-opt %s --ptogpu-pipeline-loops --ptogpu-simplify --ptogpu-peel-last-trip | FileCheck %s

!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>
!view = !ptogpu.view<64x64xf16>

// CHECK-LABEL: @last_trip_joins_the_store
// CHECK: %[[SUM:.*]] = scf.for
// CHECK: ptogpu.mma
// CHECK: scf.yield
// Without a trip, an empty window clears the buffer.
// CHECK: scf.if
// CHECK: ptogpu.copy
// CHECK-NEXT: ptogpu.barrier leaving 0
// CHECK-NOT: ptogpu.copy
// CHECK: %[[LAST:.*]] = ptogpu.mma %{{.*}}, %{{.*}}, %[[SUM]] depth
// CHECK-NEXT: ptogpu.store %[[LAST]]
func.func @last_trip_joins_the_store(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant dense<0.0> : !sums
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %sum = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sums {
    %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %in, %v below [%c64, %c64] : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %next = ptogpu.mma %a, %a, %acc depth %c64 : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  ptogpu.store %sum, %out : !sums
  return
}

// Zeros in the buffer would not stop this trip from doubling the sum.
// CHECK-LABEL: @trip_does_more_than_add
// CHECK: %[[SUM:.*]] = scf.for
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: ptogpu.store %[[SUM]]
func.func @trip_does_more_than_add(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant dense<1.0> : !sums
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %sum = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %one) -> !sums {
    %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %in, %v below [%c64, %c64] : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %twice = arith.addf %acc, %acc : !sums
    %next = ptogpu.mma %a, %a, %twice depth %c64 : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  ptogpu.store %sum, %out : !sums
  return
}
