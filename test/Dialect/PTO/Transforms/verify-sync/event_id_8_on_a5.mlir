// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics

// Ids run from 0 to 7; the message names a free one.

module attributes {pto.target_arch = "a5"} {
  func.func @event_id_8_on_a5() {
    // expected-error @below {{a5 has event ids 0 to 7, but this is 8 [sync-profile]}}
    // expected-note @below {{EVENT_ID0 is free from PIPE_V to PIPE_MTE3; use it, or run --pto-assign-event-ids}}
    pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID8"]
    pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID8"]
    return
  }
}
