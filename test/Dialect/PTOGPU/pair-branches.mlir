// RUN: pto-opt %s --ptogpu-pair-branches | FileCheck %s

// CHECK-LABEL: @opposite_branches
// CHECK: scf.if
// CHECK-NEXT: llvm.store %{{.*}}, %arg0
// CHECK-NEXT: } else {
// CHECK-NEXT: llvm.store %{{.*}}, %arg1
// A signed remainder may also be -1.
// CHECK: scf.if
// CHECK-NOT: else
// CHECK: scf.if
func.func @opposite_branches(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: i32) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %parity = arith.remui %n, %c2 : i32
  %even = arith.cmpi eq, %parity, %c0 : i32
  scf.if %even {
    llvm.store %n, %p : i32, !llvm.ptr<1>
  }
  %odd = arith.cmpi eq, %parity, %c1 : i32
  scf.if %odd {
    llvm.store %n, %q : i32, !llvm.ptr<1>
  }
  %signed = arith.remsi %n, %c2 : i32
  %zero = arith.cmpi eq, %signed, %c0 : i32
  scf.if %zero {
    llvm.store %c2, %p : i32, !llvm.ptr<1>
  }
  %one = arith.cmpi eq, %signed, %c1 : i32
  scf.if %one {
    llvm.store %c2, %q : i32, !llvm.ptr<1>
  }
  return
}
