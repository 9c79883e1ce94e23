// RUN: pto-compile %s --emit=asm -o - | FileCheck %s

// Seven pointers fill the registers that are preloaded. The other arguments are each needed in one
// branch only, but all load before the first.
// CHECK-LABEL: k:
// CHECK: .p2align 8
// CHECK: s_load_dword
// CHECK: s_cbranch
// CHECK-NOT: s_load_dword
// CHECK: s_endpgm
func.func @k(%a: !pto.ptr<i32>, %b: !pto.ptr<i32>, %c: !pto.ptr<i32>, %d: !pto.ptr<i32>,
             %e: !pto.ptr<i32>, %f: !pto.ptr<i32>, %g: !pto.ptr<i32>, %first: i32, %second: i32,
             %x: i32, %y: i32) {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %storesX = arith.cmpi sgt, %first, %zero : i32
  scf.if %storesX {
    pto.store_scalar %x, %a[%c0] : !pto.ptr<i32>, i32
  }
  %storesY = arith.cmpi sgt, %second, %zero : i32
  scf.if %storesY {
    pto.store_scalar %y, %g[%c0] : !pto.ptr<i32>, i32
  }
  return
}
