// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @unknown_pipe() {
  // expected-error @below {{'PIPE_X' is not one of PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL}}
  pto.set_flag["PIPE_X", "PIPE_V", "EVENT_ID0"]
  return
}

// -----

func.func @flag_to_all_pipes() {
  // expected-error @below {{use pto.barrier <PIPE_ALL> [sync-profile]}}
  pto.set_flag["PIPE_V", "PIPE_ALL", "EVENT_ID0"]
  return
}

// -----

func.func @flag_without_id() {
  // expected-error @below {{needs one event id}}
  "pto.wait_flag"() <{srcPipe = #pto.pipe<PIPE_V>, dstPipe = #pto.pipe<PIPE_S>}> : () -> ()
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @event_of_a_later_op(%t: !tile) {
  // expected-error @below {{waits for the event of an op that does not come before it [sync-event-order]}}
  pto.tneg ins(%t : !tile) outs(%t : !tile) wait(%e)
  // expected-note @below {{the event is recorded here}}
  %e = pto.tabs ins(%t : !tile) outs(%t : !tile) -> !pto.event
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @own_event(%t: !tile) {
  // expected-note @+2 {{the event is recorded here}}
  // expected-error @below {{[sync-event-order]}}
  %e = pto.tabs ins(%t : !tile) outs(%t : !tile) wait(%e) -> !pto.event
  return
}
