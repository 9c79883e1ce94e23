// RUN: pto-opt %s --ptogpu-insert-barriers | FileCheck %s --implicit-check-not=ptogpu.barrier

!tile = tensor<64x64xf16>
!view = !ptogpu.view<64x64xf16>

// Each copy is two instructions in each wave.
// CHECK-LABEL: @a_later_copy_stays_in_flight
// CHECK-COUNT-2: ptogpu.copy
// CHECK-NEXT: ptogpu.barrier leaving 2
// CHECK-NEXT: ptogpu.read
// CHECK-NEXT: ptogpu.barrier{{$}}
// CHECK-NEXT: ptogpu.write
func.func @a_later_copy_stays_in_flight(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %first = ptogpu.alloc 8192 at 0
  %second = ptogpu.alloc 8192 at 8192
  %a = ptogpu.view %first[%c0] : !view
  %b = ptogpu.view %second[%c0] : !view
  ptogpu.copy %w, %a below [%c64, %c64] : !view
  ptogpu.copy %w, %b below [%c64, %c64] : !view
  %t = ptogpu.read %a[%c0, %c0] below [%c64, %c64] : !view -> !tile
  ptogpu.write %t, %a[%c0, %c0] below [%c64, %c64] : !tile, !view
  return
}

// CHECK-LABEL: @hazards_between_trips
// CHECK: scf.for
// CHECK-NEXT: ptogpu.barrier
// CHECK-NEXT: ptogpu.copy
// CHECK-NEXT: ptogpu.barrier leaving 0
// CHECK-NEXT: ptogpu.read
func.func @hazards_between_trips(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 8192 at 0
  %v = ptogpu.view %buffer[%c0] : !view
  scf.for %i = %c0 to %n step %c1 {
    ptogpu.copy %w, %v below [%c64, %c64] : !view
    %t = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
  }
  return
}

// CHECK-LABEL: @only_one_array_can_conflict
// CHECK: ptogpu.store
// CHECK-NEXT: ptogpu.load
// CHECK-NEXT: ptogpu.barrier{{$}}
// CHECK-NEXT: ptogpu.load
func.func @only_one_array_can_conflict(%p: !llvm.ptr<1>, %q: !llvm.ptr<1> {llvm.noalias}, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %stored = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %shifted = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c1, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %other = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %t = ptogpu.undefined : !tile
  ptogpu.store %t, %stored : !tile
  %a = ptogpu.load %other : !tile
  %b = ptogpu.load %shifted : !tile
  return
}

// Even one wave needs it, or LLVM moves the copy above the store.
// CHECK-LABEL: @arguments_may_overlap
// CHECK: ptogpu.store
// CHECK-NEXT: ptogpu.barrier{{$}}
// CHECK-NEXT: ptogpu.copy
func.func @arguments_may_overlap(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %stored = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %other = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 8192 at 0
  %v = ptogpu.view %buffer[%c0] : !view
  %t = ptogpu.undefined : !tile
  ptogpu.store %t, %stored : !tile
  ptogpu.copy %other, %v below [%c64, %c64] : !view
  return
}

// CHECK-LABEL: @another_dialect_stores
// CHECK: llvm.store
// CHECK-NEXT: ptogpu.barrier{{$}}
// CHECK-NEXT: ptogpu.load
func.func @another_dialect_stores(%p: !llvm.ptr<1>, %x: f16, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%n, %n] : !llvm.ptr<1>
  llvm.store %x, %p : f16, !llvm.ptr<1>
  %t = ptogpu.load %w : !tile
  return
}

// The next slot's copy stays in flight while this slot is read.
// CHECK-LABEL: @slots_of_a_ring
// CHECK: scf.for
// CHECK: ptogpu.barrier leaving 0
// CHECK-NEXT: ptogpu.copy
// CHECK-NEXT: ptogpu.read
func.func @slots_of_a_ring(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %ring = ptogpu.alloc 16384 at 0
  scf.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %now = ptogpu.slot %i of 2 x 8192 from 0
    %later = ptogpu.slot %next of 2 x 8192 from 0
    %full = ptogpu.view %ring[%now] : !view
    %free = ptogpu.view %ring[%later] : !view
    ptogpu.copy %w, %free below [%c64, %c64] : !view
    %t = ptogpu.read %full[%c0, %c0] below [%c64, %c64] : !view -> !tile
  }
  return
}

#spread = #ptogpu.layout<registers = [[0, 1], [0, 2], [0, 4], [32, 0]],
                         lanes = [[0, 8], [0, 16], [0, 32], [1, 0], [2, 0], [4, 0]],
                         waves = [[8, 0], [16, 0]]>
#repeated = #ptogpu.layout<registers = [[0, 1], [0, 2], [0, 4], [16, 0], [32, 0]],
                           lanes = [[0, 8], [0, 16], [0, 32], [1, 0], [2, 0], [4, 0]],
                           waves = [[8, 0], [0, 0]]>

// The first store is two instructions in each wave. Half of the waves skip the
// second one, so it does not count.
// CHECK-LABEL: @a_later_store_stays_in_flight
// CHECK-COUNT-2: ptogpu.store
// CHECK-NEXT: ptogpu.barrier leaving 2{{$}}
// CHECK-NEXT: ptogpu.read
func.func @a_later_store_stays_in_flight(%p: !llvm.ptr<1> {llvm.noalias}, %q: !llvm.ptr<1> {llvm.noalias},
    %r: !llvm.ptr<1> {llvm.noalias}, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %source = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %first = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %second = ptogpu.window %r[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 8192 at 0
  %v = ptogpu.view %buffer[%c0] : !view
  %x = ptogpu.undefined : tensor<64x64xf16, #spread>
  %y = ptogpu.undefined : tensor<64x64xf16, #repeated>
  ptogpu.copy %source, %v below [%c64, %c64] : !view
  ptogpu.store %x, %first : tensor<64x64xf16, #spread>
  ptogpu.store %y, %second : tensor<64x64xf16, #repeated>
  %t = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
  return
}
