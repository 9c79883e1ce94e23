// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:128x64xf32 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-race]

// Two tiles share bytes 2048 to 4095.

func.func @addresses_overlap(%x: !pto.ptr<f32, gm>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
  %a_at = arith.constant 0 : i64
  %b_at = arith.constant 2048 : i64
  %a = pto.alloc_tile addr = %a_at : !pto.tile_buf<vec, 16x64xf32>
  %b = pto.alloc_tile addr = %b_at : !pto.tile_buf<vec, 16x64xf32>
  %one = arith.constant 1.0 : f32
  // expected-note @below {{write after write: this is the earlier write}}
  // expected-note @below {{both touch bytes 2048 to 4095 of vec memory}}
  // expected-note @below {{add pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] before the later one; or run --pto-insert-sync}}
  pto.tload ins(%w : !pto.partition_tensor_view<16x64xf32>) outs(%a : !pto.tile_buf<vec, 16x64xf32>)
  // expected-error @below {{'pto.texpands' on PIPE_V may overwrite data before 'pto.tload' on PIPE_MTE2 has written it [sync-race]}}
  pto.texpands ins(%one : f32) outs(%b : !pto.tile_buf<vec, 16x64xf32>)
  return
}
