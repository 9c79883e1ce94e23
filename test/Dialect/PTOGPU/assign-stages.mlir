// RUN: pto-opt %s --ptogpu-assign-stages=remarks --allow-unregistered-dialect --verify-diagnostics | FileCheck %s

!tile = tensor<64x64xf16>
!view = !ptogpu.view<64x64xf16>

// CHECK-LABEL: @a_copy_and_a_load
// CHECK: ptogpu.copy {{.*}} {ptogpu.stage = 2 : i64}
// CHECK: ptogpu.load {{.*}} {ptogpu.stage = 0 : i64}
// CHECK: } {ptogpu.stages = 4 : i64, ptogpu.unroll = 4 : i64}
func.func @a_copy_and_a_load(%p: !llvm.ptr<1>, %q: !llvm.ptr<1> {llvm.noalias}, %n: index, %x: f16)
    attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // expected-remark @below {{pipelined in 4 stages: 1 load into LDS runs 1 trip ahead, and 1 load into registers runs 3 trips ahead}}
  scf.for %k = %c0 to %n step %c64 {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %v = ptogpu.view %buffer[%c0] : !view
    ptogpu.copy %w, %v below [%c64, %c64] : !view
    %a = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
    %b = ptogpu.load %w : !tile
    llvm.store %x, %q : f16, !llvm.ptr<1>
  }
  return
}

// CHECK-LABEL: @other_dialects_are_not_crossed
// CHECK-NOT: ptogpu.stage =
// CHECK-COUNT-2: } {ptogpu.stages = 1 : i64}
func.func @other_dialects_are_not_crossed(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index, %x: f16)
    attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // expected-remark @below {{not pipelined: no load can run ahead}}
  scf.for %k = %c0 to %n step %c64 {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    // expected-note @below {{the loop stores to an array that may overlap it}}
    %a = ptogpu.load %w : !tile
    // expected-note @below {{that is here}}
    llvm.store %x, %q : f16, !llvm.ptr<1>
  }
  // expected-remark @below {{not pipelined: no load can run ahead}}
  scf.for %k = %c0 to %n step %c64 {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    // expected-note @below {{the loop may write what it loads}}
    %a = ptogpu.load %w : !tile
    // expected-note @below {{that is here}}
    "toy.anything"() : () -> ()
  }
  return
}

// CHECK-LABEL: @other_obstacles
// CHECK-NOT: ptogpu.stage =
func.func @other_obstacles(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // expected-remark @below {{not pipelined: it loads nothing}}
  scf.for %k = %c0 to %n step %c1 {
  }
  // expected-remark @below {{not pipelined: it holds a loop that loads}}
  scf.for %i = %c0 to %n step %c1 {
    // expected-note @below {{that is here}}
    // expected-remark @below {{not pipelined: no load can run ahead}}
    scf.for %k = %c0 to %n step %c1 iter_args(%at = %c1) -> index {
      %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %at] extent [%c64, %c64] : !llvm.ptr<1>
      // expected-note @below {{its address depends on a carried value, or one in LDS}}
      %a = ptogpu.load %w : !tile
      %next = arith.addi %at, %at : index
      scf.yield %next : index
    }
  }
  // expected-remark @below {{not pipelined: no load can run ahead}}
  scf.for %k = %c0 to %n step %c64 {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 131072 staging
    %v = ptogpu.view %buffer[%c0] : !ptogpu.view<256x256xf16>
    %c256 = arith.constant 256 : index
    // expected-note @below {{LDS has no room for a second slot}}
    ptogpu.copy %w, %v below [%c256, %c256] : !ptogpu.view<256x256xf16>
  }
  return
}
