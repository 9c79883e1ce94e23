// Faulty: the slot is given back before it is stored, so the push eight trips later may overwrite it first.

!mat = !pto.tile_buf<mat, 32x32xf16>
!left = !pto.tile_buf<left, 32x32xf16>
!right = !pto.tile_buf<right, 32x32xf16>
!acc = !pto.tile_buf<acc, 32x32xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
!p16 = !pto.ptr<f16>
!p32 = !pto.ptr<f32>
!v16 = !pto.tensor_view<?x?xf16>
!v32 = !pto.tensor_view<?x?xf32>
!w16 = !pto.partition_tensor_view<?x?xf16>
!w32 = !pto.partition_tensor_view<?x?xf32>

func.func @cube(%slots: !p32, %a: !p16, %b: !p16)
    attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %c32 = arith.constant 32 : index
  %c384 = arith.constant 384 : index
  %none = arith.constant 0 : i32
  %c2v = pto.import_reserved_buffer {name = "c2v", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %c2v : i32, v2c_consumer_buf = %none : i32)
  %left_mat = pto.alloc_tile : !mat
  %right_mat = pto.alloc_tile : !mat
  %left = pto.alloc_tile : !left
  %right = pto.alloc_tile : !right
  %acc = pto.alloc_tile : !acc
  %a_view = pto.make_tensor_view %a, shape = [%c384, %c32], strides = [%c32, %c1] : !v16
  %b_view = pto.make_tensor_view %b, shape = [%c32, %c32], strides = [%c32, %c1] : !v16
  %b_window = pto.partition_view %b_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v16 -> !w16
  pto.tload ins(%b_window : !w16) outs(%right_mat : !mat)
  pto.tmov ins(%right_mat : !mat) outs(%right : !right)
  scf.for %i = %c0 to %c12 step %c1 {
    %row = arith.muli %i, %c32 : index
    %a_window = pto.partition_view %a_view, offsets = [%row, %c0], sizes = [%c32, %c32] : !v16 -> !w16
    pto.tload ins(%a_window : !w16) outs(%left_mat : !mat)
    pto.tmov ins(%left_mat : !mat) outs(%left : !left)
    pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
  }
  return
}

func.func @vector(%slots: !p32, %y: !p32)
    attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c384 = arith.constant 384 : index
  %none = arith.constant 0 : i32
  %sub_id = pto.get_subblock_idx
  %sub = arith.index_cast %sub_id : i64 to index
  %top = arith.muli %sub, %c16 : index
  %c2v = pto.reserve_buffer {name = "c2v", size = 32768, location = <vec>, auto = true} -> i32
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %c2v : i32, v2c_consumer_buf = %none : i32)
  %y_view = pto.make_tensor_view %y, shape = [%c384, %c32], strides = [%c32, %c1] : !v32
  scf.for %i = %c0 to %c12 step %c1 {
    %row = arith.muli %i, %c32 : index
    %mine = arith.addi %row, %top : index
    %got = pto.tpop_from_aic {split = 1} -> !half
    pto.tfree_from_aic {split = 1}
    %y_window = pto.partition_view %y_view, offsets = [%mine, %c0], sizes = [%c16, %c32] : !v32 -> !w32
    pto.tstore ins(%got : !half) outs(%y_window : !w32)
  }
  return
}

func.func @use_after_free(%slots: !p32, %a: !p16, %b: !p16, %y: !p32) attributes {pto.entry} {
  call @cube(%slots, %a, %b) : (!p32, !p16, !p16) -> ()
  call @vector(%slots, %y) : (!p32, !p32) -> ()
  return
}
