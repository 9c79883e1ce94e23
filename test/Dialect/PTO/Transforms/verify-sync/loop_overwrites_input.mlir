// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 --arg=2 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-race]

// The next trip's load overwrites %a while this trip's add reads it.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// expected-note @below {{for example with arg2 = 2}}
func.func @loop_overwrites_input(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %z_view = pto.make_tensor_view %z, shape = [%height, %cols], strides = [%cols, %c1] : !view
  // expected-note @below {{both touch bytes 0 to 4095 of this vec tile}}
  %a = pto.alloc_tile : !tile
  // expected-note @below {{both touch bytes 0 to 4095 of this vec tile}}
  %c = pto.alloc_tile : !tile
  // expected-note @below {{on the second trip of this loop, with the earlier op on the first trip}}
  scf.for %i0 = %c0 to %n step %c1 {
    %row1 = arith.muli %i0, %rows : index
    %w2 = pto.partition_view %x_view, offsets = [%row1, %c0], sizes = [%rows, %cols] : !view -> !window
    // expected-error @below {{'pto.tload' on PIPE_MTE2 may overwrite data before 'pto.tadd' on PIPE_V has read it [sync-race]}}
    pto.tload ins(%w2 : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    // expected-note @below {{write after read: this is the earlier read}}
    // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
    // expected-error @below {{'pto.tadd' on PIPE_V may overwrite data before 'pto.tstore' on PIPE_MTE3 has read it [sync-race]}}
    pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)
    pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
    pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
    %row3 = arith.muli %i0, %rows : index
    %w4 = pto.partition_view %z_view, offsets = [%row3, %c0], sizes = [%rows, %cols] : !view -> !window
    // expected-note @below {{write after read: this is the earlier read}}
    // expected-note @below {{add pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
    pto.tstore ins(%c : !tile) outs(%w4 : !window)
  }
  return
}
