// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 --arg=5

// Double buffering with one named event for each slot.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @ping_pong(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = arith.constant 16 : index
  %cols = arith.constant 64 : index
  %height = arith.constant 1048576 : index
  %x_view = pto.make_tensor_view %x, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %z_view = pto.make_tensor_view %z, shape = [%height, %cols], strides = [%cols, %c1] : !view
  %in0 = pto.alloc_tile : !tile
  %in1 = pto.alloc_tile : !tile
  %out0 = pto.alloc_tile : !tile
  %out1 = pto.alloc_tile : !tile
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_0"]
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_0"]
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_1"]
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_1"]
  scf.for %i0 = %c0 to %n step %c1 {
    %parity1 = arith.remsi %i0, %c2 : index
    %even2 = arith.cmpi eq, %parity1, %c0 : index
    scf.if %even2 {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_0"]
      %row3 = arith.muli %i0, %rows : index
      %w4 = pto.partition_view %x_view, offsets = [%row3, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tload ins(%w4 : !window) outs(%in0 : !tile)
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_IN_FWD_0"]
      pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_IN_FWD_0"]
      pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_0"]
      pto.tadd ins(%in0, %in0 : !tile, !tile) outs(%out0 : !tile)
      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_0"]
      pto.set_flag["PIPE_V", "PIPE_MTE3", "EVT_IN_FWD_0"]
      pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVT_IN_FWD_0"]
      %row5 = arith.muli %i0, %rows : index
      %w6 = pto.partition_view %z_view, offsets = [%row5, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tstore ins(%out0 : !tile) outs(%w6 : !window)
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_0"]
    } else {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_1"]
      %row7 = arith.muli %i0, %rows : index
      %w8 = pto.partition_view %x_view, offsets = [%row7, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tload ins(%w8 : !window) outs(%in1 : !tile)
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_IN_FWD_1"]
      pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_IN_FWD_1"]
      pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_1"]
      pto.tadd ins(%in1, %in1 : !tile, !tile) outs(%out1 : !tile)
      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_1"]
      pto.set_flag["PIPE_V", "PIPE_MTE3", "EVT_IN_FWD_1"]
      pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVT_IN_FWD_1"]
      %row9 = arith.muli %i0, %rows : index
      %w10 = pto.partition_view %z_view, offsets = [%row9, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tstore ins(%out1 : !tile) outs(%w10 : !window)
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_1"]
    }
  }
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_0"]
  pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVT_IN_FWD_1"]
  pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVT_IN_FWD_1"]
  return
}
