// RUN: pto-run %s --device=sim --kernel=stored --arg=zeros:4xi32 --arg=65536
// RUN: pto-run %s --device=sim --kernel=address --arg=zeros:4xi32 --arg=3
// RUN: not pto-run %s --device=sim --kernel=address --arg=zeros:4xi32 --arg=65536 2>&1 | FileCheck %s
// RUN: pto-run %s --device=sim --kernel=address --arg=zeros:4xi32 --arg=65536 --no-check=overflow

// CHECK: error: 'arith.muli' overflows {{.*}} [overflow]
// CHECK: note: this op depends on it

func.func @stored(%p: !pto.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : index
  %square = arith.muli %n, %n : i32
  pto.store_scalar %square, %p[%c0] : !pto.ptr<i32>, i32
  return
}

func.func @address(%p: !pto.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i32
  %square = scf.for %i = %c0 to %c1 step %c1 iter_args(%x = %n) -> i32 {
    %next = arith.muli %x, %x : i32
    scf.yield %next : i32
  }
  %low = arith.andi %square, %three : i32
  %at = arith.index_cast %low : i32 to index
  pto.store_scalar %n, %p[%at] : !pto.ptr<i32>, i32
  return
}
