// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 --arg=1 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-deadlock]

// The first trip waits for a signal that only the trip's end gives.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// expected-note @below {{for example with arg2 = 1}}
func.func @loop_never_primed(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %z_view = pto.make_tensor_view %z, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %a = pto.alloc_tile : !tile
  %c = pto.alloc_tile : !tile
  // expected-note @below {{on the first trip of this loop}}
  // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] before this loop}}
  // expected-note @below {{add pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] before this loop}}
  scf.for %i0 = %c0 to %n step %c1 {
    // expected-error @below {{PIPE_MTE2 waits forever: nothing has set the flag ["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] [sync-deadlock]}}
    pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    %row1 = arith.muli %i0, %rows : index
    %w2 = pto.partition_view %x_view, offsets = [%row1, %c0], sizes = [%rows, %cols] : !view -> !window
    pto.tload ins(%w2 : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    // expected-error @below {{PIPE_V waits forever: nothing has set the flag ["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] [sync-deadlock]}}
    pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
    pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)
    pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
    pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
    %row3 = arith.muli %i0, %rows : index
    %w4 = pto.partition_view %z_view, offsets = [%row3, %c0], sizes = [%rows, %cols] : !view -> !window
    pto.tstore ins(%c : !tile) outs(%w4 : !window)
    pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
  }
  return
}
