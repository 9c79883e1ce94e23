// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:128x64xf32 --arg=zeros:128x64xf32

// GM to UB, compute, UB to GM.

func.func @vector_pipeline(%x: !pto.ptr<f32, gm>, %z: !pto.ptr<f32, gm>) {
  %c0 = arith.constant 0 : index
  %bytes = arith.constant 256 : i64
  %in_at = arith.constant 8192 : i64
  %out_at = arith.constant 8448 : i64
  %in = pto.castptr %in_at : i64 -> !pto.ptr<f32, ub>
  %out = pto.castptr %out_at : i64 -> !pto.ptr<f32, ub>
  pto.copy_gm_to_ubuf %x, %in, %bytes : !pto.ptr<f32, gm>, !pto.ptr<f32, ub>, i64
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  %v = pto.vlds %in[%c0] {dist = "NORM"} : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
  %sum = pto.vadd %v, %v : !pto.vreg<64xf32>, !pto.vreg<64xf32> -> !pto.vreg<64xf32>
  pto.vsts %sum, %out[%c0] : !pto.vreg<64xf32>, !pto.ptr<f32, ub>
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID1"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID1"]
  pto.copy_ubuf_to_gm %out, %z, %bytes : !pto.ptr<f32, ub>, !pto.ptr<f32, gm>, i64
  return
}
