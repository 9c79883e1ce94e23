// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-unpaired]

// A full barrier does not consume a flag.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @set_never_awaited() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  // expected-error @below {{the flag ["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] is still set when the kernel ends [sync-unpaired]}}
  // expected-note @below {{add pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] after this op}}
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  pto.barrier <PIPE_ALL>
  return
}
