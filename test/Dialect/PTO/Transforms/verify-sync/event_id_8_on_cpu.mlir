// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual

// The simulator profile has no limit on ids.

func.func @event_id_8_on_cpu() {
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID8"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID8"]
  return
}
