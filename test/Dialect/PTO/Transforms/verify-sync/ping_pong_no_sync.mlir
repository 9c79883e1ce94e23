// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 --arg=3 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-race]

// Input for pto-insert-sync, which must keep the two slots overlapping.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// expected-note @below {{for example with arg2 = 3}}
// expected-note @below {{for example with arg2 = 4}}
func.func @ping_pong_no_sync(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %n: index) {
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
  // expected-note @below {{both touch bytes 0 to 4095 of this vec tile}}
  %in1 = pto.alloc_tile : !tile
  // expected-note @below {{both touch bytes 0 to 4095 of this vec tile}}
  %out0 = pto.alloc_tile : !tile
  // expected-note @below {{both touch bytes 0 to 4095 of this vec tile}}
  %out1 = pto.alloc_tile : !tile
  %some0 = arith.cmpi sgt, %n, %c0 : index
  // expected-note @below {{in the then branch of this 'scf.if'}}
  scf.if %some0 {
    // expected-note @below {{on the third trip of this loop, with the earlier op on the first trip}}
    // expected-note @below {{on the first trip of this loop}}
    // expected-note @below {{on the fourth trip of this loop, with the earlier op on the second trip}}
    // expected-note @below {{on the second trip of this loop}}
    scf.for %i1 = %c0 to %n step %c1 {
      %parity2 = arith.remsi %i1, %c2 : index
      %even3 = arith.cmpi eq, %parity2, %c0 : index
      // expected-note @below {{in the then branch of this 'scf.if'}}
      // expected-note @below {{in the else branch of this 'scf.if'}}
      scf.if %even3 {
        %row4 = arith.muli %i1, %rows : index
        %w5 = pto.partition_view %x_view, offsets = [%row4, %c0], sizes = [%rows, %cols] : !view -> !window
        // expected-error @below {{'pto.tload' on PIPE_MTE2 may overwrite data before 'pto.tadd' on PIPE_V has read it [sync-race]}}
        // expected-note @below {{read after write: this is the earlier write}}
        // expected-note @below {{add pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] before the later one; or run --pto-insert-sync}}
        pto.tload ins(%w5 : !window) outs(%in0 : !tile)
        // expected-note @below {{write after read: this is the earlier read}}
        // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
        // expected-error @below {{'pto.tadd' on PIPE_V may read data before 'pto.tload' on PIPE_MTE2 has written it [sync-race]}}
        // expected-error @below {{'pto.tadd' on PIPE_V may overwrite data before 'pto.tstore' on PIPE_MTE3 has read it [sync-race]}}
        // expected-note @below {{read after write: this is the earlier write}}
        // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"] before the later one; or run --pto-insert-sync}}
        pto.tadd ins(%in0, %in0 : !tile, !tile) outs(%out0 : !tile)
        %row6 = arith.muli %i1, %rows : index
        %w7 = pto.partition_view %z_view, offsets = [%row6, %c0], sizes = [%rows, %cols] : !view -> !window
        // expected-note @below {{write after read: this is the earlier read}}
        // expected-note @below {{add pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
        // expected-error @below {{'pto.tstore' on PIPE_MTE3 may read data before 'pto.tadd' on PIPE_V has written it [sync-race]}}
        pto.tstore ins(%out0 : !tile) outs(%w7 : !window)
      } else {
        %row8 = arith.muli %i1, %rows : index
        %w9 = pto.partition_view %x_view, offsets = [%row8, %c0], sizes = [%rows, %cols] : !view -> !window
        // expected-error @below {{'pto.tload' on PIPE_MTE2 may overwrite data before 'pto.tadd' on PIPE_V has read it [sync-race]}}
        // expected-note @below {{read after write: this is the earlier write}}
        // expected-note @below {{add pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] before the later one; or run --pto-insert-sync}}
        pto.tload ins(%w9 : !window) outs(%in1 : !tile)
        // expected-note @below {{write after read: this is the earlier read}}
        // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
        // expected-error @below {{'pto.tadd' on PIPE_V may read data before 'pto.tload' on PIPE_MTE2 has written it [sync-race]}}
        // expected-error @below {{'pto.tadd' on PIPE_V may overwrite data before 'pto.tstore' on PIPE_MTE3 has read it [sync-race]}}
        // expected-note @below {{read after write: this is the earlier write}}
        // expected-note @below {{add pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"] before the later one; or run --pto-insert-sync}}
        pto.tadd ins(%in1, %in1 : !tile, !tile) outs(%out1 : !tile)
        %row10 = arith.muli %i1, %rows : index
        %w11 = pto.partition_view %z_view, offsets = [%row10, %c0], sizes = [%rows, %cols] : !view -> !window
        // expected-note @below {{write after read: this is the earlier read}}
        // expected-note @below {{add pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] after this op and pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"] before the later one, with one more set before the loop and one more wait after it; or run --pto-insert-sync}}
        // expected-error @below {{'pto.tstore' on PIPE_MTE3 may read data before 'pto.tadd' on PIPE_V has written it [sync-race]}}
        pto.tstore ins(%out1 : !tile) outs(%w11 : !window)
      }
    }
  }
  return
}
