// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=0 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-race]

// With n = 0 nothing orders the load of %a before its use.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// expected-note @below {{for example with arg1 = 0}}
// expected-note @below {{if no launch has such arguments, say so with pto.assume or with the option assume=arg1>=1}}
func.func @loop_zero_trips(%x: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  // expected-note @below {{both touch bytes 0 to 4095 of this vec tile}}
  %a = pto.alloc_tile : !tile
  %c = pto.alloc_tile : !tile
  %row0 = arith.constant 0 : index
  %w1 = pto.partition_view %x_view, offsets = [%row0, %c0], sizes = [%rows, %cols] : !view -> !window
  // expected-note @below {{read after write: this is the earlier write}}
  // expected-note @below {{add pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"] after this op and pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"] before the later one; or run --pto-insert-sync}}
  pto.tload ins(%w1 : !window) outs(%a : !tile)
  // expected-note @below {{this loop runs no trip, which skips the synchronization in it}}
  scf.for %i2 = %c0 to %n step %c1 {
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  }
  // expected-error @below {{'pto.tadd' on PIPE_V may read data before 'pto.tload' on PIPE_MTE2 has written it, when arg1 < 1 [sync-race]}}
  pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)
  return
}
