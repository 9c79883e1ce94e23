// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:128x64xf32 --arg=zeros:128x64xf32 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-race]

// Nothing orders the tstore before the copy that reads the same GM bytes.

// expected-note @below {{both touch bytes 0 to 255 of arg0}}
func.func @handoff_left_implicit(%x: !pto.ptr<f32, gm>, %z: !pto.ptr<f32, gm>) {
  %c0 = arith.constant 0 : index
  %bytes = arith.constant 256 : i64
  %in_at = arith.constant 8192 : i64
  %out_at = arith.constant 8448 : i64
  %in = pto.castptr %in_at : i64 -> !pto.ptr<f32, ub>
  %out = pto.castptr %out_at : i64 -> !pto.ptr<f32, ub>
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
  %t_at = arith.constant 0 : i64
  %t = pto.alloc_tile addr = %t_at : !pto.tile_buf<vec, 16x64xf32>
  %one = arith.constant 1.0 : f32
  pto.texpands ins(%one : f32) outs(%t : !pto.tile_buf<vec, 16x64xf32>)
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  // expected-note @below {{read after write: this is the earlier write}}
  // expected-note @below {{add pto.set_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"] before the later one; or run --pto-insert-sync}}
  pto.tstore ins(%t : !pto.tile_buf<vec, 16x64xf32>) outs(%w : !pto.partition_tensor_view<16x64xf32>)
  // expected-error @below {{'pto.copy_gm_to_ubuf' on PIPE_MTE2 may read data before 'pto.tstore' on PIPE_MTE3 has written it [sync-race]}}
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
