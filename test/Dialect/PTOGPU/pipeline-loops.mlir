// RUN: pto-opt %s --ptogpu-pipeline-loops --split-input-file --verify-diagnostics | FileCheck %s

!tile = tensor<64x64xf16>
!view = !ptogpu.view<64x64xf16>

// CHECK-LABEL: @stages_become_slots_and_carried_tiles
// CHECK: ptogpu.alloc 24576 staging
// CHECK: ptogpu.copy
// CHECK: %[[FIRST:.*]] = ptogpu.load
// CHECK: ptogpu.copy
// CHECK-NOT: ptogpu.load
// CHECK: scf.for %[[K:.*]] = %c0 to %arg2 step %c1 iter_args(%[[TILE:.*]] = %[[FIRST]])
// CHECK: %[[NOW:.*]] = ptogpu.slot %[[K]] of 3 x 8192 from 0
// CHECK: ptogpu.has_trip %[[K]] + 2 x %c1 below %arg2
// CHECK: ptogpu.copy
// CHECK: %[[MORE:.*]] = ptogpu.has_trip %[[K]] + 1 x %c1 below %arg2
// CHECK: %[[NEXT:.*]] = scf.if %[[MORE]]
// CHECK: ptogpu.load
// CHECK: ptogpu.view %{{.*}}[%[[NOW]]]
// CHECK: arith.addf %{{.*}}, %[[TILE]]
// CHECK: scf.yield %[[NEXT]]
func.func @stages_become_slots_and_carried_tiles(%p: !llvm.ptr<1>, %q: !llvm.ptr<1> {llvm.noalias}, %n: index)
    attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %k = %c0 to %n step %c1 {
    %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %in, %v below [%c64, %c64] {ptogpu.stage = 0} : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %b = ptogpu.load %in {ptogpu.stage = 1} : !tile
    %sum = arith.addf %a, %b : !tile
    ptogpu.store %sum, %out : !tile
  } {ptogpu.stages = 3}
  return
}

// -----

func.func @a_stage_is_checked(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %k = %c0 to %n step %c1 {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    // expected-error @below {{cannot run in an early stage: the loop may write what it loads}}
    %t = ptogpu.load %w {ptogpu.stage = 0} : tensor<64x64xf16>
    ptogpu.store %t, %w : tensor<64x64xf16>
  } {ptogpu.stages = 2}
  return
}
