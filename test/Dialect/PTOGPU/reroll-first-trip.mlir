// RUN: pto-opt %s --ptogpu-reroll-first-trip | FileCheck %s

!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>
!view = !ptogpu.view<64x64xf16>

// CHECK-LABEL: @the_trip_before
// CHECK-NOT: ptogpu.copy
// CHECK: %[[END:.*]] = arith.maxsi %arg1, %c1
// CHECK: scf.for %{{.*}} = %c0{{.*}} to %[[END]] step %c64 iter_args(%{{.*}} = %cst)
func.func @the_trip_before(%p: !llvm.ptr<1>, %n: index) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w0 = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer0 = ptogpu.alloc 8192 staging
  %v0 = ptogpu.view %buffer0[%c0] : !view
  ptogpu.copy %w0, %v0 below [%c64, %c64] : !view
  %a0 = ptogpu.read %v0[%c0, %c0] below [%c64, %c64] : !view -> !tile
  %first = ptogpu.mma %a0, %a0, %start depth %c64 : !tile, !tile -> !sums
  %sum = scf.for %k = %c64 to %n step %c64 iter_args(%acc = %first) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %w, %v below [%c64, %c64] : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %next = ptogpu.mma %a, %a, %acc depth %c64 : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}

// CHECK-LABEL: @another_window
// CHECK: ptogpu.copy
// CHECK: scf.for %{{.*}} = %c64 to
func.func @another_window(%p: !llvm.ptr<1>, %n: index) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w0 = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c1] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer0 = ptogpu.alloc 8192 staging
  %v0 = ptogpu.view %buffer0[%c0] : !view
  ptogpu.copy %w0, %v0 below [%c64, %c64] : !view
  %a0 = ptogpu.read %v0[%c0, %c0] below [%c64, %c64] : !view -> !tile
  %first = ptogpu.mma %a0, %a0, %start depth %c64 : !tile, !tile -> !sums
  %sum = scf.for %k = %c64 to %n step %c64 iter_args(%acc = %first) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %w, %v below [%c64, %c64] : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %next = ptogpu.mma %a, %a, %acc depth %c64 : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}

// CHECK-LABEL: @memory_changes_in_between
// CHECK: ptogpu.copy
// CHECK: scf.for %{{.*}} = %c64 to
func.func @memory_changes_in_between(%p: !llvm.ptr<1>, %n: index) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w0 = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer0 = ptogpu.alloc 8192 staging
  %v0 = ptogpu.view %buffer0[%c0] : !view
  ptogpu.copy %w0, %v0 below [%c64, %c64] : !view
  %a0 = ptogpu.read %v0[%c0, %c0] below [%c64, %c64] : !view -> !tile
  %first = ptogpu.mma %a0, %a0, %start depth %c64 : !tile, !tile -> !sums
  ptogpu.store %first, %w0 : !sums
  %sum = scf.for %k = %c64 to %n step %c64 iter_args(%acc = %first) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %w, %v below [%c64, %c64] : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %next = ptogpu.mma %a, %a, %acc depth %c64 : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}
