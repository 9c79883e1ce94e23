// RUN: pto-opt %s --ptogpu-isolate-rare-paths | FileCheck %s

// The branch multiplies anew, but keeps the quotient, which would be costly to repeat.
// CHECK-LABEL: @repeats_addresses
// CHECK: %[[QUOTIENT:.*]] = arith.divui
// CHECK: %[[RARE:.*]] = llvm.intr.expect %arg2, %false
// CHECK: scf.if %[[RARE]]
// CHECK: %[[PITCH:.*]] = llvm.inline_asm {{.*}} %arg1
// CHECK: %[[OFFSET:.*]] = arith.muli %[[QUOTIENT]], %[[PITCH]]
// CHECK: llvm.store %[[OFFSET]]
func.func @repeats_addresses(%row: i32, %pitch: i32, %isOdd: i1, %p: !llvm.ptr<1>) attributes {ptogpu.waves = 1} {
  %quotient = arith.divui %row, %pitch : i32
  %offset = arith.muli %quotient, %pitch : i32
  scf.for %i = %row to %offset step %pitch : i32 {
  } {ptogpu.steady}
  scf.if %isOdd {
    llvm.store %offset, %p : i32, !llvm.ptr<1>
  } {ptogpu.rare}
  return
}

// Each trip multiplies anew, with the argument as it is.
// CHECK-LABEL: @crowded_loop
// CHECK: %[[THREAD:.*]] = rocdl.workitem.id.x
// CHECK: scf.for
// CHECK-NEXT: %[[HIDDEN:.*]] = llvm.inline_asm {{.*}} %[[THREAD]]
// CHECK-NEXT: %[[OFFSET:.*]] = arith.muli %[[HIDDEN]], %arg1
// CHECK-NEXT: llvm.store %[[OFFSET]]
func.func @crowded_loop(%start: i32, %pitch: i32, %p: !llvm.ptr<1>) attributes {ptogpu.waves = 1} {
  %thread = rocdl.workitem.id.x : i32
  %offset = arith.muli %thread, %pitch : i32
  scf.for %tile = %start to %pitch step %pitch : i32 {
    llvm.store %offset, %p : i32, !llvm.ptr<1>
    scf.for %i = %start to %pitch step %pitch : i32 {
    } {ptogpu.steady}
  } {ptogpu.crowded}
  return
}
