// RUN: pto-opt %s --ptogpu-cut-matrices | FileCheck %s

!sums = tensor<64x64xf32>
!view = !ptogpu.view<64x64xf16>
!factor = tensor<64x64xf16>

// The extent of the first window, and the depth for both, stop where the loop does.
// CHECK-LABEL: @valid_shapes
// CHECK: %[[COLS:.*]] = arith.minsi %arg2, %arg1
// CHECK: scf.for %[[K:.*]] = %c0 to %arg2
// CHECK: ptogpu.window %arg0[%c0] shape [%c64, %{{.*}}] {{.*}} origin [%c0, %[[K]]] extent [%c64, %c64]
// CHECK: ptogpu.window %arg0[%c0] shape [%{{[0-9]+}}, %c64] {{.*}} origin [%[[K]], %c0] extent [%c64, %c64]
// CHECK: ptogpu.mma {{.*}} depth %c64
func.func @valid_shapes(%p: !llvm.ptr<1>, %n: index, %end: index) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %sum = scf.for %k = %c0 to %end step %c64 iter_args(%acc = %start) -> !sums {
    %left = arith.subi %end, %k : index
    %valid = arith.minsi %left, %c64 : index
    %cols = ptogpu.window %p[%c0] shape [%c64, %n] strides [%n, %c1]
        origin [%c0, %k] extent [%c64, %valid] : !llvm.ptr<1>
    %first = ptogpu.alloc 8192
    %x = ptogpu.view %first[%c0] : !view
    ptogpu.copy %cols, %x below [%c64, %c64] : !view
    %a = ptogpu.read %x[%c0, %c0] below [%c64, %valid] : !view -> !factor
    %rows = ptogpu.window %p[%c0] shape [%n, %c64] strides [%c64, %c1]
        origin [%k, %c0] extent [%c64, %c64] : !llvm.ptr<1>
    %second = ptogpu.alloc 8192
    %y = ptogpu.view %second[%c0] : !view
    ptogpu.copy %rows, %y below [%c64, %c64] : !view
    %b = ptogpu.read %y[%c0, %c0] below [%c64, %c64] : !view -> !factor
    %next = ptogpu.mma %a, %b, %acc depth %valid : !factor, !factor -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}

// This window moves twice as fast as its extent runs out.
// CHECK-LABEL: @another_pace
// CHECK: ptogpu.window %arg0[%c0] shape [%c64, %arg1] {{.*}} extent [%c64, %{{[0-9]+}}]
func.func @another_pace(%p: !llvm.ptr<1>, %n: index, %end: index) -> !sums attributes {ptogpu.waves = 4} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %sum = scf.for %k = %c0 to %end step %c64 iter_args(%acc = %start) -> !sums {
    %left = arith.subi %end, %k : index
    %valid = arith.minsi %left, %c64 : index
    %twice = arith.addi %k, %k : index
    %cols = ptogpu.window %p[%c0] shape [%c64, %n] strides [%n, %c1]
        origin [%c0, %twice] extent [%c64, %valid] : !llvm.ptr<1>
    %a = ptogpu.load %cols : !factor
    %next = ptogpu.mma %a, %a, %acc depth %c64 : !factor, !factor -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}
