// RUN: pto-opt %s --ptogpu-split-loops --ptogpu-simplify | FileCheck %s

!tile = tensor<64x64xf16>
!view = !ptogpu.view<64x64xf16>

// The column may wrap around in i32, so the steady loop has to end before that.
// CHECK-LABEL: @steady_loop_stops_before_a_wrap
// CHECK: arith.constant 2147483{{[0-9]+}} : index
// CHECK: scf.for {{.*}} : i32 {
// CHECK-NOT: scf.if
// CHECK: ptogpu.copy {{.*}} direct
// CHECK: } {ptogpu.steady}
// CHECK: scf.for
// CHECK: ptogpu.has_trip
func.func @steady_loop_stops_before_a_wrap(%p: !llvm.ptr<1>, %n: index, %start: i32) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %buffer = ptogpu.alloc 8192 staging
  %v = ptogpu.view %buffer[%c0] : !view
  scf.for %k = %c0 to %n step %c64 {
    %more = ptogpu.has_trip %k + 1 x %c64 below %n
    scf.if %more {
      %low = arith.index_cast %k : index to i32
      %sum = arith.addi %low, %start : i32
      %col = arith.index_cast %sum : i32 to index
      %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %col] extent [%c64, %c64] : !llvm.ptr<1>
      ptogpu.copy %w, %v below [%c64, %c64] : !view
    }
  } {ptogpu.stages = 2}
  return
}

// Each trip's rows end where the last one's did. If that is within a lane, a
// loop of its own shifts the ends that its next trip reads.
// CHECK-LABEL: @copy_moves_down_its_rows
// CHECK: scf.for
// CHECK-NOT: ptogpu.reaches
// CHECK: } {ptogpu.steady}
// CHECK: scf.if
// CHECK: scf.for
// CHECK: ptogpu.copy {{.*}} direct {{.*}}ptogpu.reaches
// CHECK: ptogpu.mma
// CHECK-NEXT: ptogpu.barrier leaving 0
// CHECK: ptogpu.copy {{.*}}ptogpu.ends
// CHECK: } {ptogpu.steady}
// CHECK: } {ptogpu.rare}
// CHECK: scf.for
// CHECK: ptogpu.has_trip
func.func @copy_moves_down_its_rows(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %buffer = ptogpu.alloc 8192 staging
  %v = ptogpu.view %buffer[%c0] : !view
  %sum = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> tensor<64x64xf32> {
    %t = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %more = ptogpu.has_trip %k + 1 x %c64 below %n
    scf.if %more {
      %row = arith.addi %k, %c64 : index
      %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%row, %c0] extent [%c64, %c64] : !llvm.ptr<1>
      ptogpu.copy %w, %v below [%c64, %c64] {ptogpu.lead = 1} : !view
    }
    %next = ptogpu.mma %t, %t, %acc depth %c64 : !tile, !tile -> tensor<64x64xf32>
    scf.yield %next : tensor<64x64xf32>
  } {ptogpu.stages = 2}
  %c = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  ptogpu.store %sum, %c : tensor<64x64xf32>
  return
}
