// RUN: pto-opt %s --ptogpu-sink-prefetches --cse | FileCheck %s

!view = !ptogpu.view<64x64xf16>
!tile = tensor<64x64xf16>
!sum = tensor<64x64xf32>

// CHECK-LABEL: @ring
// CHECK-NOT: ptogpu.copy
// CHECK: scf.for
// CHECK: %[[BUFFER:.*]] = ptogpu.alloc 8192 staging
// CHECK: %[[VIEW:.*]] = ptogpu.view %[[BUFFER]]
// CHECK: ptogpu.copy %{{.*}}, %[[VIEW]]
// CHECK-NOT: ptogpu.copy
// CHECK: ptogpu.read %[[VIEW]]
func.func @ring(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n32: i32) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  %zeros = arith.constant dense<0.0> : !sum
  %n = arith.index_cast %n32 : i32 to index
  %ring = ptogpu.alloc 16384 staging
  %start = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %first = ptogpu.view %ring[%c0] : !view
  ptogpu.copy %start, %first below [%c64, %c64] : !view
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zeros) -> !sum {
    %next = arith.addi %i, %c1 : index
    %tested = arith.addi %i, %c1 : index
    %more = arith.cmpi slt, %tested, %n : index
    scf.if %more {
      %column = arith.muli %next, %c64 : index
      %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %column] extent [%c64, %c64] : !llvm.ptr<1>
      %other = arith.remui %next, %c2 : index
      %to = arith.muli %other, %c8192 : index
      %later = ptogpu.view %ring[%to] : !view
      ptogpu.copy %w, %later below [%c64, %c64] : !view
    }
    %slot = arith.remui %i, %c2 : index
    %from = arith.muli %slot, %c8192 : index
    %now = ptogpu.view %ring[%from] : !view
    %x = ptogpu.read %now[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %added = ptogpu.mma %x, %x, %sum depth %c64 : !tile, !tile -> !sum
    scf.yield %added : !sum
  }
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  ptogpu.store %total, %out : !sum
  return
}

// CHECK-LABEL: @the_last_trip_reads_an_old_tile
// CHECK: ptogpu.alloc 16384 staging
// CHECK: ptogpu.copy
// CHECK: scf.for
// CHECK-NOT: ptogpu.alloc
func.func @the_last_trip_reads_an_old_tile(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n32: i32) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  %c8192 = arith.constant 8192 : index
  %zeros = arith.constant dense<0.0> : !sum
  %n = arith.index_cast %n32 : i32 to index
  %ring = ptogpu.alloc 16384 staging
  %start = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %first = ptogpu.view %ring[%c0] : !view
  ptogpu.copy %start, %first below [%c64, %c64] : !view
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zeros) -> !sum {
    %next = arith.addi %i, %c1 : index
    %tested = arith.addi %i, %c2 : index
    %more = arith.cmpi slt, %tested, %n : index
    scf.if %more {
      %column = arith.muli %next, %c64 : index
      %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %column] extent [%c64, %c64] : !llvm.ptr<1>
      %other = arith.remui %next, %c2 : index
      %to = arith.muli %other, %c8192 : index
      %later = ptogpu.view %ring[%to] : !view
      ptogpu.copy %w, %later below [%c64, %c64] : !view
    }
    %slot = arith.remui %i, %c2 : index
    %from = arith.muli %slot, %c8192 : index
    %now = ptogpu.view %ring[%from] : !view
    %x = ptogpu.read %now[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %added = ptogpu.mma %x, %x, %sum depth %c64 : !tile, !tile -> !sum
    scf.yield %added : !sum
  }
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  ptogpu.store %total, %out : !sum
  return
}
