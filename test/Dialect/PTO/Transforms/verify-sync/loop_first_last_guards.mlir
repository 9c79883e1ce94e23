// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=5

// A wait on all but the first trip pairs with a set on all but the last.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @loop_first_last_guards(%x: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %a = pto.alloc_tile : !tile
  %c = pto.alloc_tile : !tile
  scf.for %i0 = %c0 to %n step %c1 {
    %later1 = arith.cmpi ne, %i0, %c0 : index
    scf.if %later1 {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    }
    %row2 = arith.muli %i0, %rows : index
    %w3 = pto.partition_view %x_view, offsets = [%row2, %c0], sizes = [%rows, %cols] : !view -> !window
    pto.tload ins(%w3 : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)
    %next4 = arith.addi %i0, %c1 : index
    %more5 = arith.cmpi slt, %next4, %n : index
    scf.if %more5 {
      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    }
  }
  return
}
