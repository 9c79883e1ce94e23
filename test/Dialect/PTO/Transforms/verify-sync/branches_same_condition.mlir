// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=1

// The set and the wait sit in two ifs on one condition.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @branches_same_condition(%x: !pto.ptr<f32>, %p: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %a = pto.alloc_tile : !tile
  %c = pto.alloc_tile : !tile
  scf.if %p {
    %row0 = arith.constant 0 : index
    %w1 = pto.partition_view %x_view, offsets = [%row0, %c0], sizes = [%rows, %cols] : !view -> !window
    pto.tload ins(%w1 : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  }
  scf.if %p {
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)
  }
  return
}
