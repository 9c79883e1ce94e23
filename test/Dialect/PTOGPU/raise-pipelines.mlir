// RUN: pto-opt %s --ptogpu-raise-pipelines | FileCheck %s

!tile = tensor<64x64xf16>
!view = !ptogpu.view<64x64xf16>

// CHECK-LABEL: @a_toggle_and_its_guard
// CHECK: scf.for %[[I:.*]] = %c0 to %[[END:.*]] step %c1
// CHECK: %[[NOW:.*]] = ptogpu.slot %[[I]] of 2 x 8192 from 0
// CHECK: ptogpu.view %{{.*}}[%[[NOW]]]
// CHECK: %[[NEXT:.*]] = arith.addi %[[I]], %c1
// CHECK: %[[LATER:.*]] = ptogpu.slot %[[NEXT]] of 2 x 8192 from 0
// CHECK: ptogpu.view %{{.*}}[%[[LATER]]]
// CHECK: %[[MORE:.*]] = ptogpu.has_trip %[[I]] + 1 x %c1 below %[[END]]
// CHECK: scf.if %[[MORE]]
func.func @a_toggle_and_its_guard(%p: !llvm.ptr<1>, %n32: i32) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %bytes = arith.constant 8192 : index
  %n = arith.index_cast %n32 : i32 to index
  %last = arith.subi %n, %c1 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %ring = ptogpu.alloc 16384 staging
  scf.for %i = %c0 to %n step %c1 {
    %slot = arith.andi %i, %c1 : index
    %now = arith.muli %slot, %bytes : index
    %full = ptogpu.view %ring[%now] : !view
    %later = arith.subi %bytes, %now : index
    %free = ptogpu.view %ring[%later] : !view
    %more = arith.cmpi sgt, %last, %i : index
    scf.if %more {
      ptogpu.copy %w, %free below [%c64, %c64] : !view
    }
    %t = ptogpu.read %full[%c0, %c0] below [%c64, %c64] : !view -> !tile
  }
  return
}
