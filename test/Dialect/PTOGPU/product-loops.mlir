// RUN: pto-opt %s --ptogpu-pipeline-loops | FileCheck %s --check-prefix=AHEAD
// RUN: pto-opt %s --ptogpu-pipeline-loops --ptogpu-split-loops --ptogpu-simplify | FileCheck %s --check-prefix=SPLIT
// RUN: pto-opt %s --ptogpu-assign-layouts --ptogpu-choose-swizzles | FileCheck %s --check-prefix=SWIZZLE

!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>
!view = !ptogpu.view<64x64xf16>

// AHEAD-LABEL: @load_then_multiply
// AHEAD: ptogpu.alloc 16384 staging
// AHEAD: ptogpu.copy
// AHEAD: scf.for %[[K:.*]] = %c0 to
// AHEAD: %[[NEXT:.*]] = arith.addi %[[K]], %c64
// AHEAD: scf.if
// AHEAD: ptogpu.window {{.*}} origin [%c0, %[[NEXT]]]
// AHEAD: ptogpu.copy
// AHEAD: ptogpu.read

// The steady loop has no guard. The original runs the trips that remain.
// SPLIT-LABEL: @load_then_multiply
// SPLIT: scf.for
// SPLIT-NOT: scf.if
// SPLIT: ptogpu.copy {{.*}} direct
// SPLIT: ptogpu.mma
// SPLIT: scf.for
// SPLIT: ptogpu.copy %{{.*}} below [%c64, %c64] :

// SWIZZLE-LABEL: @load_then_multiply
// SWIZZLE: ptogpu.copy {{.*}} : !ptogpu.view<64x64xf16, swizzle = [[MASKS:.*]]>
// SWIZZLE: ptogpu.read {{.*}} : !ptogpu.view<64x64xf16, swizzle = [[MASKS]]>
func.func @load_then_multiply(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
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
    %b = ptogpu.transpose %a : !tile -> !tile
    %next = ptogpu.mma %a, %b, %acc depth %c64 : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  ptogpu.store %sum, %out : !sums
  return
}

// AHEAD-LABEL: @a_trip_stores_what_the_next_may_load
// AHEAD-NOT: ptogpu.copy
// AHEAD: scf.for
// AHEAD: ptogpu.alloc 8192 staging
func.func @a_trip_stores_what_the_next_may_load(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant dense<0.0> : !sums
  %out = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %sum = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sums {
    %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %in, %v below [%c64, %c64] : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %b = ptogpu.transpose %a : !tile -> !tile
    %next = ptogpu.mma %a, %b, %acc depth %c64 : !tile, !tile -> !sums
    ptogpu.store %next, %out : !sums
    scf.yield %next : !sums
  }
  ptogpu.store %sum, %out : !sums
  return
}
