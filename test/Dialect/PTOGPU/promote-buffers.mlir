// RUN: pto-opt %s --ptogpu-promote-buffers | FileCheck %s

!tile = tensor<64x64xf32>
!view = !ptogpu.view<64x64xf32>

// CHECK-LABEL: @a_loop_carries_the_tile
// CHECK-NOT: ptogpu.alloc
// CHECK: %[[FIRST:.*]] = ptogpu.load
// CHECK: %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[OLD:.*]] = %[[FIRST]])
// CHECK-NEXT: %[[NEW:.*]] = arith.addf %[[OLD]], %[[OLD]]
// CHECK-NEXT: scf.yield %[[NEW]]
// CHECK: ptogpu.store %[[LAST]]
func.func @a_loop_carries_the_tile(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 16384
  %v = ptogpu.view %buffer[%c0] : !view
  %first = ptogpu.load %w : !tile
  ptogpu.write %first, %v[%c0, %c0] below [%c64, %c64] : !tile, !view
  scf.for %i = %c0 to %n step %c1 {
    %old = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %new = arith.addf %old, %old : !tile
    ptogpu.write %new, %v[%c0, %c0] below [%c64, %c64] : !tile, !view
  }
  %last = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
  ptogpu.store %last, %w : !tile
  return
}

// CHECK-LABEL: @a_partial_write_merges
// CHECK-NOT: ptogpu.alloc
// CHECK: %[[MERGED:.*]] = ptogpu.merge %[[NEW:.*]] below [%c64, %arg1] else
// CHECK: ptogpu.store %[[MERGED]]
func.func @a_partial_write_merges(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 16384
  %v = ptogpu.view %buffer[%c0] : !view
  %old = ptogpu.load %w : !tile
  ptogpu.write %old, %v[%c0, %c0] below [%c64, %c64] : !tile, !view
  %new = arith.negf %old : !tile
  ptogpu.write %new, %v[%c0, %c0] below [%c64, %n] : !tile, !view
  %both = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
  ptogpu.store %both, %w : !tile
  return
}

// CHECK-LABEL: @another_shape_needs_the_buffer
// CHECK: ptogpu.alloc 16384
// CHECK: ptogpu.write
// CHECK: ptogpu.read
func.func @another_shape_needs_the_buffer(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 16384
  %v = ptogpu.view %buffer[%c0] : !view
  %whole = ptogpu.load %w : !tile
  ptogpu.write %whole, %v[%c0, %c0] below [%c64, %c64] : !tile, !view
  %part = ptogpu.read %v[%c1, %c0] below [%c64, %c64] : !view -> tensor<8x64xf32>
  ptogpu.store %part, %w : tensor<8x64xf32>
  return
}
