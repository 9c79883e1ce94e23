// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-race]

// The load reads what the store is still writing.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// expected-note @below {{both touch bytes 0 to 4095 of arg1}}
func.func @gm_store_then_load(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %z_view = pto.make_tensor_view %z, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  %row0 = arith.constant 0 : index
  %w1 = pto.partition_view %x_view, offsets = [%row0, %c0], sizes = [%rows, %cols] : !view -> !window
  pto.tload ins(%w1 : !window) outs(%a : !tile)
  pto.set_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
  %row2 = arith.constant 0 : index
  %w3 = pto.partition_view %z_view, offsets = [%row2, %c0], sizes = [%rows, %cols] : !view -> !window
  // expected-note @below {{read after write: this is the earlier write}}
  // expected-note @below {{add pto.set_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"] before the later one; or run --pto-insert-sync}}
  pto.tstore ins(%a : !tile) outs(%w3 : !window)
  %row4 = arith.constant 0 : index
  %w5 = pto.partition_view %z_view, offsets = [%row4, %c0], sizes = [%rows, %cols] : !view -> !window
  // expected-error @below {{'pto.tload' on PIPE_MTE2 may read data before 'pto.tstore' on PIPE_MTE3 has written it [sync-race]}}
  pto.tload ins(%w5 : !window) outs(%b : !tile)
  return
}
