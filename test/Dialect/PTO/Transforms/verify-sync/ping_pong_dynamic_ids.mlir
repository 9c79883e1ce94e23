// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:1048576x64xf32 --arg=zeros:1048576x64xf32 --arg=5

// Double buffering with the event id computed from the trip.

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @ping_pong_dynamic_ids(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %n: index) {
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
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
  pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]
  scf.for %i0 = %c0 to %n step %c1 {
    %parity1 = arith.remsi %i0, %c2 : index
    %even2 = arith.cmpi eq, %parity1, %c0 : index
    scf.if %even2 {
      %slot3 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %slot3]
      %row4 = arith.muli %i0, %rows : index
      %w5 = pto.partition_view %x_view, offsets = [%row4, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tload ins(%w5 : !window) outs(%in0 : !tile)
      %slot6 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %slot6]
      %slot7 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %slot7]
      %slot8 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %slot8]
      pto.tadd ins(%in0, %in0 : !tile, !tile) outs(%out0 : !tile)
      %slot9 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %slot9]
      %slot10 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %slot10]
      %slot11 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %slot11]
      %row12 = arith.muli %i0, %rows : index
      %w13 = pto.partition_view %z_view, offsets = [%row12, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tstore ins(%out0 : !tile) outs(%w13 : !window)
      %slot14 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %slot14]
    } else {
      %slot15 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %slot15]
      %row16 = arith.muli %i0, %rows : index
      %w17 = pto.partition_view %x_view, offsets = [%row16, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tload ins(%w17 : !window) outs(%in1 : !tile)
      %slot18 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %slot18]
      %slot19 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %slot19]
      %slot20 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %slot20]
      pto.tadd ins(%in1, %in1 : !tile, !tile) outs(%out1 : !tile)
      %slot21 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %slot21]
      %slot22 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %slot22]
      %slot23 = arith.remsi %i0, %c2 : index
      pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %slot23]
      %row24 = arith.muli %i0, %rows : index
      %w25 = pto.partition_view %z_view, offsets = [%row24, %c0], sizes = [%rows, %cols] : !view -> !window
      pto.tstore ins(%out1 : !tile) outs(%w25 : !window)
      %slot26 = arith.remsi %i0, %c2 : index
      pto.set_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %slot26]
    }
  }
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
  pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]
  return
}
