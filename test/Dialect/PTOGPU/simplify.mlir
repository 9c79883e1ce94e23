// RUN: pto-opt %s --ptogpu-simplify | FileCheck %s

!a = tensor<64x64xf16>
!c = tensor<64x64xf32>

// CHECK-LABEL: @first_trip_becomes_a_zero_start
// CHECK: %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK: scf.for {{.*}} iter_args(%[[SUM:.*]] = %[[ZERO]])
// CHECK-NOT: scf.if
// CHECK: ptogpu.mma %{{.*}}, %{{.*}}, %[[SUM]]
// CHECK-NOT: ptogpu.mma
func.func @first_trip_becomes_a_zero_start(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant dense<0.0> : !c
  %unset = ptogpu.undefined : !c
  %sum = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %unset) -> !c {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %a = ptogpu.load %w : !a
    %first = arith.cmpi eq, %k, %c0 : index
    %next = scf.if %first -> !c {
      %d = ptogpu.mma %a, %a, %zero depth %c64 : !a, !a -> !c
      scf.yield %d : !c
    } else {
      %d = ptogpu.mma %a, %a, %acc depth %c64 : !a, !a -> !c
      scf.yield %d : !c
    }
    scf.yield %next : !c
  }
  %out = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  ptogpu.store %sum, %out : !c
  return
}

// CHECK-LABEL: @toggle_becomes_a_remainder
// CHECK-NOT: iter_args
// CHECK: arith.remui
// CHECK: ptogpu.store
func.func @toggle_becomes_a_remainder(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %tile = ptogpu.undefined : !c
  scf.for %k = %c0 to %n step %c1 iter_args(%slot = %c0) -> index {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%slot, %k] extent [%c64, %c64] : !llvm.ptr<1>
    ptogpu.store %tile, %w : !c
    %other = arith.subi %c1, %slot : index
    scf.yield %other : index
  }
  return
}

// CHECK-LABEL: @ranges_decide_comparisons
// CHECK: %[[TRUE:.*]] = arith.constant true
// CHECK: %[[OPEN:.*]] = arith.cmpi
// CHECK: return %[[TRUE]], %[[OPEN]]
func.func @ranges_decide_comparisons(%n: index) -> (i1, i1) attributes {ptogpu.waves = 1} {
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %lane = arith.remui %n, %c64 : index
  %always = arith.cmpi slt, %lane, %c64 : index
  %sometimes = arith.cmpi slt, %lane, %c63 : index
  return %always, %sometimes : i1, i1
}
