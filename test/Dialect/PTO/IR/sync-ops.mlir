// RUN: pto-opt %s --verify-roundtrip --mlir-print-local-scope | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>

// CHECK-LABEL: @flag_spellings
func.func @flag_spellings(%id: index) {
  // CHECK-COUNT-5: pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
  pto.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID2>]
  pto.set_flag [#pto.pipe<PIPE_MTE3>, #pto.pipe<PIPE_V>, #pto.event<EVENT_ID2>]
  pto.record_event[#pto.sync_op_type<TSTORE_VEC>, #pto.sync_op_type<TVEC>, <EVENT_ID2>]
  pto.record_event[<TSTORE_VEC>, #pto.pipe_event_type<TVEC>, <EVENT_ID2>]
  // CHECK: pto.wait_flag["PIPE_MTE1", "PIPE_M", "EVENT_ID0"]
  pto.wait_event[#pto.sync_op_type<TMOV_M2L>, #pto.sync_op_type<TMATMUL>, <EVENT_ID0>]
  // CHECK: pto.wait_flag["PIPE_FIX", "PIPE_MTE2", "EVT_IN_FWD_0"]
  pto.wait_flag[<TSTORE_ACC>, <TLOAD>, "EVT_IN_FWD_0"]
  // CHECK: pto.set_flag["PIPE_S", "PIPE_V", %arg0]
  pto.set_flag_dyn[<PIPE_S>, <PIPE_V>, %id]
  // CHECK: pto.wait_flag["PIPE_S", "PIPE_V", %arg0]
  pto.wait_flag_dyn[<PIPE_S>, <PIPE_V>, %id]
  return
}

// CHECK-LABEL: @barriers
func.func @barriers() {
  // CHECK: pto.barrier <PIPE_ALL>
  pto.barrier #pto.pipe<PIPE_ALL>
  // CHECK-COUNT-3: pto.barrier <PIPE_V>
  pto.barrier <PIPE_V>
  pto.barrier_sync[<TVEC>]
  pto.pipe_barrier "PIPE_V"
  // CHECK: pto.mem_bar "VST_VLD"
  pto.mem_bar "VST_VLD"
  return
}

// CHECK-LABEL: @tsync_does_not_take_the_next_result
func.func @tsync_does_not_take_the_next_result(%a: !tile, %b: !tile) {
  // CHECK-NEXT: pto.tsync{{$}}
  // CHECK-NEXT: arith.constant
  pto.tsync
  %x = arith.constant 0 : i32
  // CHECK-NEXT: pto.tsync{{$}}
  // CHECK-NEXT: arith.addui_extended
  pto.tsync
  %pair:2 = arith.addui_extended %x, %x : i32, i1
  // CHECK-NEXT: pto.tsync %arg0, %arg1 : !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>
  pto.tsync %a, // rows = 16
            %b : !tile, !tile
  return
}

// CHECK-LABEL: @carried_event
func.func @carried_event(%t: !tile, %n: index, %ok: i1) {
  // CHECK: pto.assume %arg2
  pto.assume %ok
  // CHECK: pto.completed_event : !pto.event
  %ready = pto.completed_event : !pto.event
  scf.for %i = %n to %n step %n iter_args(%last = %ready) -> !pto.event {
    %e = pto.tneg ins(%t : !tile) outs(%t : !tile) wait(%last) -> !pto.event
    scf.yield %e : !pto.event
  }
  return
}
