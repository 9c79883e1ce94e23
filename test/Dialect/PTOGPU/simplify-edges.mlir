// RUN: pto-opt %s --ptogpu-simplify | FileCheck %s

!sums = tensor<64x64xf32>
!factor = tensor<64x64xf16>
!view = !ptogpu.view<64x64xf16>

// The extent and the depth stop where the matrix does. The first trip starts the sum.
// CHECK-LABEL: @implied
// CHECK: %[[ZEROS:.*]] = arith.constant dense<0.0
// CHECK: scf.for {{.*}} iter_args(%[[SUM:.*]] = %[[ZEROS]])
// CHECK: extent [%c64, %c64]
// CHECK-NOT: scf.if
// CHECK: ptogpu.mma %{{.*}}, %{{.*}}, %[[SUM]] depth %c64
func.func @implied(%p: !llvm.ptr<1>, %size: i32) -> !sums attributes {ptogpu.waves = 4} {
  %start = ptogpu.undefined : !sums
  %zeros = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %n = arith.index_cast %size : i32 to index
  %sum = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %start) -> !sums {
    %left = arith.subi %n, %k : index
    %depth = arith.minsi %left, %c64 : index
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %depth] : !llvm.ptr<1>
    %x = ptogpu.alloc 8192 staging
    %u = ptogpu.view %x[%c0] : !view
    ptogpu.copy %w, %u below [%c64, %c64] : !view
    %a = ptogpu.read %u[%c0, %c0] below [%c64, %depth] : !view -> !factor
    %first = arith.cmpi eq, %k, %c0 : index
    %next = scf.if %first -> !sums {
      %b = ptogpu.transpose %a : !factor -> !factor
      %product = ptogpu.mma %a, %b, %zeros depth %depth : !factor, !factor -> !sums
      scf.yield %product : !sums
    } else {
      %b = ptogpu.transpose %a : !factor -> !factor
      %product = ptogpu.mma %a, %b, %acc depth %depth : !factor, !factor -> !sums
      scf.yield %product : !sums
    }
    scf.yield %next : !sums
  }
  return %sum : !sums
}

// Only one side is known to end there, and one element less is not implied.
// CHECK-LABEL: @one_side
// CHECK: ptogpu.window {{.*}} extent [%c64, %c64]
// CHECK: ptogpu.mma {{.*}} {ptogpu.padded = 1 : i64}
// CHECK: ptogpu.window {{.*}} extent [%c64, %{{[0-9]+}}]
func.func @one_side(%p: !llvm.ptr<1>, %size: i32) -> (!sums, !factor) attributes {ptogpu.waves = 4} {
  %a = arith.constant dense<1.0> : !factor
  %acc = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %n = arith.index_cast %size : i32 to index
  %depth = arith.minsi %n, %c64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%depth, %depth] : !llvm.ptr<1>
  %x = ptogpu.alloc 8192 staging
  %u = ptogpu.view %x[%c0] : !view
  ptogpu.copy %w, %u below [%c64, %c64] : !view
  %b = ptogpu.read %u[%c0, %c0] below [%c64, %c64] : !view -> !factor
  %sum = ptogpu.mma %a, %b, %acc depth %depth : !factor, !factor -> !sums
  %less = arith.subi %n, %c1 : index
  %width = arith.minsi %less, %c64 : index
  %v = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%depth, %width] : !llvm.ptr<1>
  %tile = ptogpu.load %v : !factor
  return %sum, %tile : !sums, !factor
}

// The loop ends with the last trip whose guard holds: 3 * i <= n.
// CHECK-LABEL: @guarded
// CHECK: %[[TRIPS:.*]] = arith.divui %{{.*}}, %c3
// CHECK: %[[END:.*]] = arith.minsi %[[TRIPS]], %c100
// CHECK: scf.for %{{.*}} = %c0 to %[[END]]
// CHECK-NOT: scf.if
// CHECK: ptogpu.store
func.func @guarded(%p: !llvm.ptr<1>, %size: i32) attributes {ptogpu.waves = 4} {
  %tile = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  %c100 = arith.constant 100 : index
  %n = arith.index_cast %size : i32 to index
  scf.for %i = %c0 to %c100 step %c1 {
    %at = arith.muli %i, %c3 : index
    %goes_on = arith.cmpi sge, %n, %at : index
    scf.if %goes_on {
      %w = ptogpu.window %p[%at] shape [%c64, %c64] strides [%c64, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
      ptogpu.store %tile, %w : !sums
    }
  }
  return
}
