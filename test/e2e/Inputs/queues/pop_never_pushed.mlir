// Faulty: the cube core sends on queue 0 only, and the vector cores also wait on queue 1.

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
  %c32 = arith.constant 32 : index
  %c8192 = arith.constant 8192 : index
  %none = arith.constant 0 : i32
  %c2v0 = pto.import_reserved_buffer {name = "c2v0", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {id = 0, dir_mask = 1, slot_size = 4096}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %c2v0 : i32, v2c_consumer_buf = %none : i32)
  %other = pto.addptr %slots, %c8192 : !p32 -> !p32
  %c2v1 = pto.import_reserved_buffer {name = "c2v1", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {id = 1, dir_mask = 1, slot_size = 4096}
      (gm_slot_buffer = %other : !p32, c2v_consumer_buf = %c2v1 : i32, v2c_consumer_buf = %none : i32)
  %left_mat = pto.alloc_tile : !mat
  %right_mat = pto.alloc_tile : !mat
  %left = pto.alloc_tile : !left
  %right = pto.alloc_tile : !right
  %acc = pto.alloc_tile : !acc
  %a_view = pto.make_tensor_view %a, shape = [%c32, %c32], strides = [%c32, %c1] : !v16
  %b_view = pto.make_tensor_view %b, shape = [%c32, %c32], strides = [%c32, %c1] : !v16
  %a_window = pto.partition_view %a_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v16 -> !w16
  pto.tload ins(%a_window : !w16) outs(%left_mat : !mat)
  pto.tmov ins(%left_mat : !mat) outs(%left : !left)
  %b_window = pto.partition_view %b_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v16 -> !w16
  pto.tload ins(%b_window : !w16) outs(%right_mat : !mat)
  pto.tmov ins(%right_mat : !mat) outs(%right : !right)
  pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
  pto.tpush_to_aiv(%acc : !acc) {id = 0, split = 1}
  return
}

func.func @vector(%slots: !p32, %y: !p32)
    attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c8192 = arith.constant 8192 : index
  %none = arith.constant 0 : i32
  %sub_id = pto.get_subblock_idx
  %sub = arith.index_cast %sub_id : i64 to index
  %top = arith.muli %sub, %c16 : index
  %c2v0 = pto.reserve_buffer {name = "c2v0", size = 32768, location = <vec>, auto = true} -> i32
  pto.aiv_initialize_pipe {id = 0, dir_mask = 1, slot_size = 4096}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %c2v0 : i32, v2c_consumer_buf = %none : i32)
  %other = pto.addptr %slots, %c8192 : !p32 -> !p32
  %c2v1 = pto.reserve_buffer {name = "c2v1", size = 32768, location = <vec>, auto = true} -> i32
  pto.aiv_initialize_pipe {id = 1, dir_mask = 1, slot_size = 4096}
      (gm_slot_buffer = %other : !p32, c2v_consumer_buf = %c2v1 : i32, v2c_consumer_buf = %none : i32)
  %out = pto.alloc_tile : !half
  %y_view = pto.make_tensor_view %y, shape = [%c32, %c32], strides = [%c32, %c1] : !v32
  %one = pto.tpop_from_aic {id = 0, split = 1} -> !half
  %two = pto.tpop_from_aic {id = 1, split = 1} -> !half
  pto.tadd ins(%one, %two : !half, !half) outs(%out : !half)
  pto.tfree_from_aic {id = 0, split = 1}
  pto.tfree_from_aic {id = 1, split = 1}
  %y_window = pto.partition_view %y_view, offsets = [%top, %c0], sizes = [%c16, %c32] : !v32 -> !w32
  pto.tstore ins(%out : !half) outs(%y_window : !w32)
  return
}

func.func @pop_never_pushed(%slots: !p32, %a: !p16, %b: !p16, %y: !p32) attributes {pto.entry} {
  call @cube(%slots, %a, %b) : (!p32, !p16, !p16) -> ()
  call @vector(%slots, %y) : (!p32, !p32) -> ()
  return
}
