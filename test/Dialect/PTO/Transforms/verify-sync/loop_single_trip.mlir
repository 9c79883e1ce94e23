// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32

// The same body is legal when the bounds allow one trip only.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @loop_single_trip(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %z_view = pto.make_tensor_view %z, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %a = pto.alloc_tile : !tile
  %c = pto.alloc_tile : !tile
  %trips0 = arith.constant 1 : index
  scf.for %i1 = %c0 to %trips0 step %c1 {
    %row2 = arith.muli %i1, %rows : index
    %w3 = pto.partition_view %x_view, offsets = [%row2, %c0], sizes = [%rows, %cols] : !view -> !window
    pto.tload ins(%w3 : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)
    pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
    pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
    %row4 = arith.muli %i1, %rows : index
    %w5 = pto.partition_view %z_view, offsets = [%row4, %c0], sizes = [%rows, %cols] : !view -> !window
    pto.tstore ins(%c : !tile) outs(%w5 : !window)
  }
  return
}
