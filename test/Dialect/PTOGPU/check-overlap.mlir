// RUN: pto-opt %s --ptogpu-assign-layouts --ptogpu-check-overlap --ptogpu-assign-stages | FileCheck %s

!tile = tensor<4x256xf32>

// CHECK-LABEL: @two_arguments
// CHECK: %[[LONG:.*]] = ptogpu.has_trip %{{.*}} + 11 x
// CHECK: %[[APART:.*]] = scf.if %[[LONG]] -> (i1) {
// CHECK-COUNT-2: llvm.ptrtoint
// CHECK: scf.if %[[APART]] {
// CHECK: ptogpu.load {{.*}} {ptogpu.stage = 0 : i64}
// CHECK: } else {
// CHECK-NOT: ptogpu.stage =
// CHECK: } {ptogpu.stages = 1 : i64}
// CHECK-NEXT: } {ptogpu.apart}
func.func @two_arguments(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c256 = arith.constant 256 : index
  scf.for %i = %c0 to %n step %c4 {
    %in = ptogpu.window %p[%c0] shape [%n, %c256] strides [%c256, %c1] origin [%i, %c0] extent [%c4, %c256] : !llvm.ptr<1>
    %out = ptogpu.window %q[%c0] shape [%n, %c256] strides [%c256, %c1] origin [%i, %c0] extent [%c4, %c256] : !llvm.ptr<1>
    %t = ptogpu.load %in : !tile
    ptogpu.store %t, %out : !tile
  }
  return
}

// No two trips bound where a square leads.
// CHECK-LABEL: @offset_is_not_linear
// CHECK-NOT: scf.if
// CHECK: } {ptogpu.stages = 1 : i64}
func.func @offset_is_not_linear(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c256 = arith.constant 256 : index
  scf.for %i = %c0 to %n step %c4 {
    %left = arith.subi %n, %i : index
    %at = arith.muli %i, %left : index
    %in = ptogpu.window %p[%c0] shape [%n, %c256] strides [%c256, %c1] origin [%i, %c0] extent [%c4, %c256] : !llvm.ptr<1>
    %out = ptogpu.window %q[%at] shape [%c4, %c256] strides [%c256, %c1] origin [%c0, %c0] extent [%c4, %c256] : !llvm.ptr<1>
    %t = ptogpu.load %in : !tile
    ptogpu.store %t, %out : !tile
  }
  return
}
