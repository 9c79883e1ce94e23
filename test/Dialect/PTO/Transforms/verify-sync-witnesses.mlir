// RUN: not pto-opt %s --split-input-file --pto-verify-sync -o /dev/null 2>&1 \
// RUN:   | grep -v // | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

// CHECK: warning: {{.*}} 'pto.wait_flag' is in no function [sync-unproven]
pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]

// -----

// CHECK: warning: {{.*}} indirect calls are not followed [sync-unproven]
func.func @indirect(%f: () -> ()) {
  func.call_indirect %f() : () -> ()
  return
}

// -----

// CHECK: error: {{.*}} [sync-deadlock]
// CHECK: in this call
llvm.func @callee() {
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  llvm.return
}
llvm.func @caller() {
  llvm.call @callee() : () -> ()
  llvm.return
}

// -----

// An argument that is used as unsigned may have its top bit set.
// CHECK: error: {{.*}} [sync-deadlock]
// CHECK: for example with arg0 = -1
func.func @top_bit(%n: i32) {
  %c0 = arith.constant 0 : i32
  %signed = arith.cmpi sgt, %n, %c0 : i32
  %unsigned = arith.cmpi ugt, %n, %c0 : i32
  scf.if %signed { pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] }
  scf.if %unsigned { pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] }
  return
}

// -----

// A run gets the real result of an op that the proof does not interpret.
// CHECK: error: {{.*}} [sync-deadlock]
// CHECK: for example with arg0 = -
func.func @negative_float(%x: f32) {
  %zero = arith.constant 0.0 : f32
  %negative = arith.cmpf olt, %x, %zero : f32
  scf.if %negative { pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] }
  return
}

// -----

// CHECK: warning: {{.*}} [sync-unproven]
func.func @never_less_than_itself(%x: f32) {
  %less = arith.cmpf olt, %x, %x : f32
  scf.if %less { pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] }
  return
}

// -----

// What the kernel has stored is not free.
// CHECK: warning: {{.*}} [sync-unproven]
func.func @reads_its_own_store(%p: !pto.ptr<i32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  pto.store_scalar %zero, %p[%c0] : !pto.ptr<i32>, i32
  %value = pto.load_scalar %p[%c0] : !pto.ptr<i32> -> i32
  %differs = arith.cmpi ne, %value, %zero : i32
  scf.if %differs { pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// Only the sets have the wrong pipe.
// CHECK: error: {{.*}} [sync-deadlock]
// CHECK: this flag stands in the right place, but names the wrong pipe: the edge must run from PIPE_MTE2 to PIPE_V
func.func @wrong_sets(%w: !window, %a: !tile, %b: !tile) {
  pto.tload ins(%w : !window) outs(%a : !tile)
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.texp ins(%a : !tile) outs(%a : !tile)
  pto.tload ins(%w : !window) outs(%b : !tile)
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.texp ins(%b : !tile) outs(%b : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// One flag before the branch orders both arms.
// CHECK: error: {{.*}} [sync-race]
// CHECK: the same mend cures a fault here
func.func @both_arms(%w: !window, %a: !tile, %p: i1) {
  pto.tload ins(%w : !window) outs(%a : !tile)
  scf.if %p {
    pto.texp ins(%a : !tile) outs(%a : !tile)
  } else {
    pto.tneg ins(%a : !tile) outs(%a : !tile)
  }
  return
}
