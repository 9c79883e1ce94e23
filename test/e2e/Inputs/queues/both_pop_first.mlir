// Faulty: the counts agree, but each side pops before it pushes.

!mat = !pto.tile_buf<mat, 32x32xf16>
!left = !pto.tile_buf<left, 32x32xf16>
!right = !pto.tile_buf<right, 32x32xf16>
!acc = !pto.tile_buf<acc, 32x32xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
!half16 = !pto.tile_buf<vec, 16x32xf16>
!p16 = !pto.ptr<f16>
!p32 = !pto.ptr<f32>
!v16 = !pto.tensor_view<?x?xf16>
!w16 = !pto.partition_tensor_view<?x?xf16>

func.func @cube(%slots: !p32, %b: !p16)
    attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c2v = pto.import_reserved_buffer {name = "c2v", peer_func = @vector} -> i32
  %v2c = pto.reserve_buffer {name = "v2c", size = 16384, location = <mat>, auto = true} -> i32
  pto.aic_initialize_pipe {dir_mask = 3, slot_size = 4096}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %c2v : i32, v2c_consumer_buf = %v2c : i32)
  %right_mat = pto.alloc_tile : !mat
  %left = pto.alloc_tile : !left
  %right = pto.alloc_tile : !right
  %acc = pto.alloc_tile : !acc
  %b_view = pto.make_tensor_view %b, shape = [%c32, %c32], strides = [%c32, %c1] : !v16
  %b_window = pto.partition_view %b_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v16 -> !w16
  pto.tload ins(%b_window : !w16) outs(%right_mat : !mat)
  pto.tmov ins(%right_mat : !mat) outs(%right : !right)
  %got = pto.tpop_from_aiv {split = 1} -> !mat
  pto.tmov ins(%got : !mat) outs(%left : !left)
  pto.tfree_from_aiv {split = 1}
  pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
  pto.tpush_to_aiv(%acc : !acc) {split = 1}
  return
}

func.func @vector(%slots: !p32)
    attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c2v = pto.reserve_buffer {name = "c2v", size = 16384, location = <vec>, auto = true} -> i32
  %v2c = pto.import_reserved_buffer {name = "v2c", peer_func = @cube} -> i32
  pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 4096}
      (gm_slot_buffer = %slots : !p32, c2v_consumer_buf = %c2v : i32, v2c_consumer_buf = %v2c : i32)
  %narrow = pto.alloc_tile : !half16
  %got = pto.tpop_from_aic {split = 1} -> !half
  pto.tcvt ins(%got : !half) outs(%narrow : !half16)
  pto.tfree_from_aic {split = 1}
  pto.tpush_to_aic(%narrow : !half16) {split = 1}
  return
}

func.func @both_pop_first(%slots: !p32, %b: !p16) attributes {pto.entry} {
  call @cube(%slots, %b) : (!p32, !p16) -> ()
  call @vector(%slots) : (!p32) -> ()
  return
}
