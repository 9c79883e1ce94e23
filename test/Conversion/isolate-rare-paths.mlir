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
