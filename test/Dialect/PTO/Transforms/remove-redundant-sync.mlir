// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-remove-redundant-sync | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// CHECK-LABEL: @implied_by_a_chain
// CHECK-NEXT: pto.tload
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
// CHECK-NEXT: pto.texp
// CHECK-NEXT: pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
// CHECK-NEXT: pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
// CHECK-NEXT: pto.tstore
// CHECK-NEXT: return
func.func @implied_by_a_chain(%w: !window, %a: !tile) {
  pto.tload ins(%w : !window) outs(%a : !tile)
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  // expected-remark @below {{removed this flag from PIPE_MTE2 to PIPE_MTE3: no dependence needs it}}
  pto.set_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  // expected-remark @below {{removed this 'pto.barrier': no dependence needs it}}
  pto.barrier <PIPE_ALL>
  pto.texp ins(%a : !tile) outs(%a : !tile)
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  // expected-note @below {{with this wait}}
  pto.wait_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
  pto.tstore ins(%a : !tile) outs(%w : !window)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// The loop's flag goes with its first set and its last wait.
// CHECK-LABEL: @whole_cycle
// CHECK-NOT: _flag
// CHECK: return
func.func @whole_cycle(%w: !window, %a: !tile, %b: !tile, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @below {{removed this flag from PIPE_V to PIPE_MTE2: no dependence needs it}}
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  scf.for %i = %c0 to %n step %c1 {
    // expected-note @below {{with this wait}}
    pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.texp ins(%b : !tile) outs(%b : !tile)
    // expected-note @below {{with this set}}
    pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  }
  // expected-note @below {{with this wait}}
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

// CHECK-LABEL: @needed_on_this_target
// CHECK: pto.barrier <PIPE_V>
module attributes {pto.target_arch = "a2a3"} {
  func.func @needed_on_this_target(%a: !tile) {
    pto.texp ins(%a : !tile) outs(%a : !tile)
    pto.barrier <PIPE_V>
    pto.texp ins(%a : !tile) outs(%a : !tile)
    return
  }
}
