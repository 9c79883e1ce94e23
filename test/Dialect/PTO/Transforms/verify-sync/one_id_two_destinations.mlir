// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual

// Source, destination and id together name a flag.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @one_id_two_destinations() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
  pto.set_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID2"]
  pto.wait_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID2"]
  pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
  return
}
