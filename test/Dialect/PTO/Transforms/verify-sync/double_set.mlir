// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-double-set]

// A flag is one bit: the second signal would be lost.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @double_set(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %y_view = pto.make_tensor_view %y, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  %c = pto.alloc_tile : !tile
  %row0 = arith.constant 0 : index
  %w1 = pto.partition_view %x_view, offsets = [%row0, %c0], sizes = [%rows, %cols] : !view -> !window
  pto.tload ins(%w1 : !window) outs(%a : !tile)
  // expected-note @below {{a flag holds one bit, and it was set here; put pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] between the two sets, or give one of them another id}}
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  %row2 = arith.constant 0 : index
  %w3 = pto.partition_view %y_view, offsets = [%row2, %c0], sizes = [%rows, %cols] : !view -> !window
  pto.tload ins(%w3 : !window) outs(%b : !tile)
  // expected-error @below {{the flag ["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] is set again before it has been waited for [sync-double-set]}}
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.tadd ins(%a, %b : !tile, !tile) outs(%c : !tile)
  return
}
