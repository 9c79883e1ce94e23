// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-assign-event-ids --pto-verify-sync=strict | FileCheck %s

// CHECK-LABEL: @names_and_large_ids
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"]
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID2"]
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID2"]
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"]
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
func.func @names_and_large_ids() {
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_A"]
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID40"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID40"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_A"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  return
}

// -----

// CHECK-LABEL: @run_time_ids
// CHECK:      %[[SHIFT:.*]] = arith.constant -20
// CHECK:      %[[ID:.*]] = arith.addi %{{.*}}, %[[SHIFT]]
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V", %[[ID]]]
module attributes {pto.target_arch = "a5"} {
  func.func @run_time_ids(%n: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c20 = arith.constant 20 : index
    scf.for %i = %c0 to %n step %c1 {
      %slot = arith.remui %i, %c2 : index
      %id = arith.addi %slot, %c20 : index
      pto.set_flag["PIPE_MTE2", "PIPE_V", %id]
      pto.wait_flag["PIPE_MTE2", "PIPE_V", %id]
    }
    return
  }
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// The first two sets have no load between them, so merging those costs nothing.
// CHECK-LABEL: @nine_at_once
// CHECK-COUNT-8: pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID{{[0-7]}}"]
// CHECK-NOT: pto.set_flag
module attributes {pto.target_arch = "a5"} {
  func.func @nine_at_once(%w: !window, %a: !tile) {
    // expected-remark @below {{more than 8 flags from PIPE_MTE2 to PIPE_V would be set at once; this flag is merged with another, which costs some overlap}}
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_0"]
    // expected-note @below {{the other flag}}
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_1"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_2"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_3"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_4"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_5"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_6"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_7"]
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_8"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_1"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_2"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_3"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_4"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_5"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_6"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_7"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_8"]
    return
  }
}
