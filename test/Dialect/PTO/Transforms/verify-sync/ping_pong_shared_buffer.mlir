// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 --arg=3 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-race]

// Both slots load into the same tile.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// expected-note @below {{for example with arg2 = 3}}
func.func @ping_pong_shared_buffer(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %z_view = pto.make_tensor_view %z, shape = [%height, %cols], strides = [%cols, %c1] : !view
  // expected-note @below {{both touch bytes 0 to 4095 of this vec tile}}
  %in0 = pto.alloc_tile : !tile
  %out0 = pto.alloc_tile : !tile
  %out1 = pto.alloc_tile : !tile
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]
  // expected-note @below {{on the third trip of this loop, with the earlier op on the second trip}}
  // expected-note @below {{on the second trip of this loop, with the earlier op on the first trip}}
  scf.for %i0 = %c0 to %n step %c1 {
    %parity1 = arith.remsi %i0, %c2 : index
    %even2 = arith.cmpi eq, %parity1, %c0 : index
    // expected-note @below {{in the then branch of this 'scf.if'}}
    // expected-note @below {{in the else branch of this 'scf.if'}}
    scf.if %even2 {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
      %row3 = arith.muli %i0, %rows : index
      %w4 = pto.partition_view %x_view, offsets = [%row3, %c0], sizes = [%rows, %cols] : !view -> !window
      // expected-error @below {{'pto.tload' on PIPE_MTE2 may overwrite data before 'pto.tadd' on PIPE_V has read it [sync-race]}}
      pto.tload ins(%w4 : !window) outs(%in0 : !tile)
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
      pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
      pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
      // expected-note @below {{write after read: this is the earlier read}}
      // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID2"] after this op and pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID2"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
      pto.tadd ins(%in0, %in0 : !tile, !tile) outs(%out0 : !tile)
      // expected-note @below {{this flag would order the two, but is waited for only after the later op}}
      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
      pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
      pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
      %row5 = arith.muli %i0, %rows : index
      %w6 = pto.partition_view %z_view, offsets = [%row5, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tstore ins(%out0 : !tile) outs(%w6 : !window)
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
    } else {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
      %row7 = arith.muli %i0, %rows : index
      %w8 = pto.partition_view %x_view, offsets = [%row7, %c0], sizes = [%rows, %cols] : !view -> !window
      // expected-error @below {{'pto.tload' on PIPE_MTE2 may overwrite data before 'pto.tadd' on PIPE_V has read it [sync-race]}}
      pto.tload ins(%w8 : !window) outs(%in0 : !tile)
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"]
      pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"]
      pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]
      // expected-note @below {{write after read: this is the earlier read}}
      // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID2"] after this op and pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID2"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
      pto.tadd ins(%in0, %in0 : !tile, !tile) outs(%out1 : !tile)
      // expected-note @below {{this flag would order the two, but is waited for only after the later op}}
      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
      pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID1"]
      pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID1"]
      %row9 = arith.muli %i0, %rows : index
      %w10 = pto.partition_view %z_view, offsets = [%row9, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tstore ins(%out1 : !tile) outs(%w10 : !window)
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]
    }
  }
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
  pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]
  return
}
