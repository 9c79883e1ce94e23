// RUN: pto-opt %s --ptogpu-form-gathers --ptogpu-simplify | FileCheck %s

!view = !ptogpu.view<32x64xf16>

// CHECK-LABEL: @rows
// CHECK: %[[ROWS:.*]] = ptogpu.load {{.*}} : tensor<1x32xi32>
// CHECK: %[[WIDE:.*]] = arith.extsi %[[ROWS]]
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: %[[WINDOW:.*]] = ptogpu.window %arg0{{.*}} picks(%[[WIDE]] : tensor<1x32xi64>)
// CHECK: %[[TILE:.*]] = ptogpu.load %[[WINDOW]] : tensor<32x64xf16>
// CHECK: ptogpu.write %[[TILE]]
func.func @rows(%p: !llvm.ptr<1>, %rows: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %buffer = ptogpu.alloc 4096 staging
  %v = ptogpu.view %buffer[%c0] : !view
  scf.for %k = %c0 to %n step %c64 {
    scf.for %i = %c0 to %c32 step %c1 {
      %at = ptogpu.window %rows[%i] shape [%c1, %c1] strides [%c0, %c1] origin [%c0, %c0] extent [%c1, %c1] : !llvm.ptr<1>
      %loaded = ptogpu.load %at : tensor<1x1xi32>
      %row32 = ptogpu.extract %loaded : tensor<1x1xi32>
      %row = arith.index_cast %row32 : i32 to index
      %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%row, %k] extent [%c1, %c64] : !llvm.ptr<1>
      %x = ptogpu.load %w : tensor<1x64xf16>
      %next = arith.addi %i, %c1 : index
      ptogpu.write %x, %v[%i, %c0] below [%next, %c64] : tensor<1x64xf16>, !view
    }
  }
  return
}

// CHECK-LABEL: @rows_that_leave_gaps
// CHECK: scf.for
// CHECK-NOT: picks
func.func @rows_that_leave_gaps(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %buffer = ptogpu.alloc 4096 staging
  %v = ptogpu.view %buffer[%c0] : !view
  scf.for %i = %c0 to %c32 step %c2 {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%i, %c0] extent [%c1, %c64] : !llvm.ptr<1>
    %x = ptogpu.load %w : tensor<1x64xf16>
    %next = arith.addi %i, %c1 : index
    ptogpu.write %x, %v[%i, %c0] below [%next, %c64] : tensor<1x64xf16>, !view
  }
  return
}
