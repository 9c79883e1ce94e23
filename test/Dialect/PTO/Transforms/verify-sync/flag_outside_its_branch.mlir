// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: not pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=1 --arg=0 2>&1 | FileCheck %s
// CHECK: error: {{.*}} [sync-double-set]

// The wait is conditional, but its set is not.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// expected-note @below {{for example with arg1 = 1, arg2 = 0}}
// expected-note @below {{if no launch has such arguments, say so with pto.assume or with the option assume=arg2==1}}
func.func @flag_outside_its_branch(%x: !pto.ptr<f32>, %n: index, %p: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %a = pto.alloc_tile : !tile
  %c = pto.alloc_tile : !tile
  // expected-note @below {{a flag holds one bit, and it was set here; put pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] between the two sets, or give one of them another id}}
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  // expected-note @below {{on the first trip of this loop}}
  scf.for %i0 = %c0 to %n step %c1 {
    // expected-note @below {{the then branch is not taken here, which skips the synchronization in it}}
    scf.if %p {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
      %row1 = arith.muli %i0, %rows : index
      %w2 = pto.partition_view %x_view, offsets = [%row1, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tload ins(%w2 : !window) outs(%a : !tile)
    }
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    scf.if %p {
      pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)
    }
    // expected-error @below {{the flag ["PIPE_V", "PIPE_MTE2", "EVENT_ID0"] is set again before it has been waited for, when arg2 is false [sync-double-set]}}
    pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  }
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  return
}
