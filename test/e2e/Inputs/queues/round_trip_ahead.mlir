// y = relu(a b) c, for n tiles of rows. The cube core stays one product ahead of the vector cores, so neither
// function can run to its end first. One queue has a handle and two slots; the other has an id.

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

func.func @cube(%slots: !p32, %a: !p16, %b: !p16, %c: !p16, %y: !p32, %n: index)
    attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c2048 = arith.constant 2048 : index
  %none = arith.constant 0 : i32
  %rows = arith.muli %n, %c32 : index
  %c2v = pto.import_reserved_buffer {name = "c2v", peer_func = @vector} -> i32
  %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096, slot_num = 2, local_slot_num = 1}
      (%slots : !p32, %c2v : i32) -> !pto.pipe
  %back = pto.addptr %slots, %c2048 : !p32 -> !p32
  %v2c7 = pto.reserve_buffer {name = "v2c7", size = 16384, location = <mat>, auto = true} -> i32
  pto.aic_initialize_pipe {id = 7, dir_mask = 2, slot_size = 2048}
      (gm_slot_buffer = %back : !p32, c2v_consumer_buf = %none : i32, v2c_consumer_buf = %v2c7 : i32)
  %left_mat = pto.alloc_tile : !mat
  %right_mat = pto.alloc_tile : !mat
  %left = pto.alloc_tile : !left
  %right = pto.alloc_tile : !right
  %acc = pto.alloc_tile : !acc
  %second_mat = pto.alloc_tile : !mat
  %second = pto.alloc_tile : !right
  %result = pto.alloc_tile : !acc
  %a_view = pto.make_tensor_view %a, shape = [%rows, %c32], strides = [%c32, %c1] : !v16
  %b_view = pto.make_tensor_view %b, shape = [%c32, %c32], strides = [%c32, %c1] : !v16
  %c_view = pto.make_tensor_view %c, shape = [%c32, %c32], strides = [%c32, %c1] : !v16
  %y_view = pto.make_tensor_view %y, shape = [%rows, %c32], strides = [%c32, %c1] : !v32
  %b_window = pto.partition_view %b_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v16 -> !w16
  pto.tload ins(%b_window : !w16) outs(%right_mat : !mat)
  pto.tmov ins(%right_mat : !mat) outs(%right : !right)
  %c_window = pto.partition_view %c_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v16 -> !w16
  pto.tload ins(%c_window : !w16) outs(%second_mat : !mat)
  pto.tmov ins(%second_mat : !mat) outs(%second : !right)
  %any = arith.cmpi sgt, %n, %c0 : index
  scf.if %any {
    %a_window = pto.partition_view %a_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !v16 -> !w16
    pto.tload ins(%a_window : !w16) outs(%left_mat : !mat)
    pto.tmov ins(%left_mat : !mat) outs(%left : !left)
    pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
    pto.tpush(%acc, %queue : !acc, !pto.pipe) {split = 1}
  }
  scf.for %i = %c0 to %n step %c1 {
    %row = arith.muli %i, %c32 : index
    %next = arith.addi %i, %c1 : index
    %more = arith.cmpi slt, %next, %n : index
    scf.if %more {
      %next_row = arith.muli %next, %c32 : index
      %a_window = pto.partition_view %a_view, offsets = [%next_row, %c0], sizes = [%c32, %c32] : !v16 -> !w16
      pto.tload ins(%a_window : !w16) outs(%left_mat : !mat)
      pto.tmov ins(%left_mat : !mat) outs(%left : !left)
      pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
      pto.tpush(%acc, %queue : !acc, !pto.pipe) {split = 1}
    }
    %got = pto.tpop_from_aiv {id = 7, split = 1} -> !mat
    pto.tmov ins(%got : !mat) outs(%left : !left)
    pto.tfree_from_aiv {id = 7, split = 1}
    pto.tmatmul ins(%left, %second : !left, !right) outs(%result : !acc)
    %y_window = pto.partition_view %y_view, offsets = [%row, %c0], sizes = [%c32, %c32] : !v32 -> !w32
    pto.tstore ins(%result : !acc) outs(%y_window : !w32)
  }
  return
}

func.func @vector(%slots: !p32, %n: index)
    attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2048 = arith.constant 2048 : index
  %none = arith.constant 0 : i32
  %c2v = pto.reserve_buffer {name = "c2v", size = 4096, location = <vec>, auto = true} -> i32
  %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096, slot_num = 2, local_slot_num = 1}
      (%slots : !p32, %c2v : i32) -> !pto.pipe
  %back = pto.addptr %slots, %c2048 : !p32 -> !p32
  %v2c7 = pto.import_reserved_buffer {name = "v2c7", peer_func = @cube} -> i32
  pto.aiv_initialize_pipe {id = 7, dir_mask = 2, slot_size = 2048}
      (gm_slot_buffer = %back : !p32, c2v_consumer_buf = %none : i32, v2c_consumer_buf = %v2c7 : i32)
  %got = pto.alloc_tile : !half
  %narrow = pto.alloc_tile : !half16
  scf.for %i = %c0 to %n step %c1 {
    pto.tpop(%got, %queue : !half, !pto.pipe) {split = 1}
    pto.trelu ins(%got : !half) outs(%got : !half)
    pto.tcvt ins(%got : !half) outs(%narrow : !half16)
    pto.tpush_to_aic(%narrow : !half16) {id = 7, split = 1}
    pto.tfree(%queue : !pto.pipe) {split = 1}
  }
  return
}

func.func @round_trip_ahead(%slots: !p32, %a: !p16, %b: !p16, %c: !p16, %y: !p32, %n: index) attributes {pto.entry} {
  call @cube(%slots, %a, %b, %c, %y, %n) : (!p32, !p16, !p16, !p16, !p32, index) -> ()
  call @vector(%slots, %n) : (!p32, index) -> ()
  return
}
