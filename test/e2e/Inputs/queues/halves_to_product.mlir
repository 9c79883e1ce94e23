// y = f16(2 x) b, over n steps of K. Each vector core scales half of the rows, and the cube core pops them as one
// tile.

!mat = !pto.tile_buf<mat, 32x32xf16>
!left = !pto.tile_buf<left, 32x32xf16>
!right = !pto.tile_buf<right, 32x32xf16>
!acc = !pto.tile_buf<acc, 32x32xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
!half16 = !pto.tile_buf<vec, 16x32xf16>
!p16 = !pto.ptr<f16>
!p32 = !pto.ptr<f32>
!v16 = !pto.tensor_view<?x?xf16>
!v32 = !pto.tensor_view<?x?xf32>
!w16 = !pto.partition_tensor_view<?x?xf16>
!w32 = !pto.partition_tensor_view<?x?xf32>

func.func @cube(%slots: !p32, %b: !p16, %y: !p32, %n: index)
    attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %none = arith.constant 0 : i32
  %depth = arith.muli %n, %c32 : index
  %v2c = pto.reserve_buffer {name = "v2c", size = 16384, location = <mat>, auto = true} -> i32
  pto.aic_initialize_pipe {dir_mask = 2, slot_size = 2048}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %none : i32, v2c_consumer_buf = %v2c : i32)
  %right_mat = pto.alloc_tile : !mat
  %left = pto.alloc_tile : !left
  %right = pto.alloc_tile : !right
  %acc = pto.alloc_tile : !acc
  %b_view = pto.make_tensor_view %b, shape = [%depth, %c32], strides = [%c32, %c1] : !v16
  %y_view = pto.make_tensor_view %y, shape = [%c32, %c32], strides = [%c32, %c1] : !v32
  scf.for %i = %c0 to %n step %c1 {
    %k = arith.muli %i, %c32 : index
    %b_window = pto.partition_view %b_view, offsets = [%k, %c0], sizes = [%c32, %c32] : !v16 -> !w16
    pto.tload ins(%b_window : !w16) outs(%right_mat : !mat)
    pto.tmov ins(%right_mat : !mat) outs(%right : !right)
    %got = pto.tpop_from_aiv {split = 1} -> !mat
    pto.tmov ins(%got : !mat) outs(%left : !left)
    pto.tfree_from_aiv {split = 1}
    %starts = arith.cmpi eq, %i, %c0 : index
    scf.if %starts {
      pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
    } else {
      pto.tmatmul.acc ins(%acc, %left, %right : !acc, !left, !right) outs(%acc : !acc)
    }
  }
  %y_window = pto.partition_view %y_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v32 -> !w32
  pto.tstore ins(%acc : !acc) outs(%y_window : !w32)
  return
}

func.func @vector(%slots: !p32, %x: !p32, %n: index)
    attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %none = arith.constant 0 : i32
  %depth = arith.muli %n, %c32 : index
  %two = arith.constant 2.0 : f32
  %sub_id = pto.get_subblock_idx
  %sub = arith.index_cast %sub_id : i64 to index
  %top = arith.muli %sub, %c16 : index
  %v2c = pto.import_reserved_buffer {name = "v2c", peer_func = @cube} -> i32
  pto.aiv_initialize_pipe {dir_mask = 2, slot_size = 2048}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %none : i32, v2c_consumer_buf = %v2c : i32)
  %wide = pto.alloc_tile : !half
  %narrow = pto.alloc_tile : !half16
  %x_view = pto.make_tensor_view %x, shape = [%c32, %depth], strides = [%depth, %c1] : !v32
  scf.for %i = %c0 to %n step %c1 {
    %k = arith.muli %i, %c32 : index
    %x_window = pto.partition_view %x_view, offsets = [%top, %k], sizes = [%c16, %c32] : !v32 -> !w32
    pto.tload ins(%x_window : !w32) outs(%wide : !half)
    pto.tmuls ins(%wide, %two : !half, f32) outs(%wide : !half)
    pto.tcvt ins(%wide : !half) outs(%narrow : !half16)
    pto.tpush_to_aic(%narrow : !half16) {split = 1}
  }
  return
}

func.func @halves_to_product(%slots: !p32, %x: !p32, %b: !p16, %y: !p32, %n: index) attributes {pto.entry} {
  call @cube(%slots, %b, %y, %n) : (!p32, !p16, !p32, index) -> ()
  call @vector(%slots, %x, %n) : (!p32, !p32, index) -> ()
  return
}
