// C[M,N] (bf16, row pitch ldc) = A[M,K] * B[N,K]^T in MXFP4, one 256x256 tile of C for each block.
// K is a positive multiple of 32; M and N are free. Launch ceil(M/256) * ceil(N/256) blocks.
//
// The mat tiles are double-buffered: step i + 1 is loaded while step i is multiplied.
//
//   MTE2 -> MTE1, id = slot   the slot is full        MTE1 -> M   the operands are ready
//   MTE1 -> MTE2, id = slot   the slot is free        M -> MTE1   the operands were used

!a_mat = !pto.tile_buf<mat, 256x256xf4E2M1FN>
!a_reg = !pto.tile_buf<left, 256x256xf4E2M1FN>
!b_mat = !pto.tile_buf<mat, 256x256xf4E2M1FN>
!b_reg = !pto.tile_buf<right, 256x256xf4E2M1FN>
!a_scale_mat = !pto.tile_buf<mat, 256x8xf8E8M0FNU>
!a_scale_reg = !pto.tile_buf<scaling, 256x8xf8E8M0FNU>
!b_scale_mat = !pto.tile_buf<mat, 8x256xf8E8M0FNU>
!b_scale_reg = !pto.tile_buf<scaling, 8x256xf8E8M0FNU>
!acc = !pto.tile_buf<acc, 256x256xf32>

!a_ring = !pto.multi_tile_buf<!a_mat, count=2>
!b_ring = !pto.multi_tile_buf<!b_mat, count=2>
!a_scale_ring = !pto.multi_tile_buf<!a_scale_mat, count=2>
!b_scale_ring = !pto.multi_tile_buf<!b_scale_mat, count=2>

!data_view = !pto.tensor_view<?x?xf4E2M1FN>
!scale_view = !pto.tensor_view<?x?xf8E8M0FNU>
!data_window = !pto.partition_tensor_view<256x256xf4E2M1FN>
!a_scale_window = !pto.partition_tensor_view<256x8xf8E8M0FNU>
!b_scale_window = !pto.partition_tensor_view<8x256xf8E8M0FNU>
!c_window = !pto.partition_tensor_view<256x256xbf16>

func.func @mxfp4_gemm(%a: !pto.ptr<f4E2M1FN>, %b: !pto.ptr<f4E2M1FN>,
                      %a_scale: !pto.ptr<f8E8M0FNU>, %b_scale: !pto.ptr<f8E8M0FNU>,
                      %c: !pto.ptr<bf16>, %m32: i32, %n32: i32, %k32: i32, %ldc32: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %c256 = arith.constant 256 : index
  %m = arith.index_cast %m32 : i32 to index
  %n = arith.index_cast %n32 : i32 to index
  %k = arith.index_cast %k32 : i32 to index
  %ldc = arith.index_cast %ldc32 : i32 to index
  %groups = arith.divui %k, %c32 : index
  %steps = arith.ceildivui %k, %c256 : index
  %has_work = arith.cmpi sgt, %steps, %c0 : index
  pto.assume %has_work

  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %across = arith.ceildivui %n, %c256 : index
  %block_row = arith.divui %block, %across : index
  %block_col = arith.remui %block, %across : index
  %row = arith.muli %block_row, %c256 : index
  %col = arith.muli %block_col, %c256 : index

  %a_view = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !data_view
  %b_view = pto.make_tensor_view %b, shape = [%k, %n], strides = [%c1, %k] : !data_view
  %a_scale_view = pto.make_tensor_view %a_scale, shape = [%m, %groups], strides = [%groups, %c1] : !scale_view
  %b_scale_view = pto.make_tensor_view %b_scale, shape = [%groups, %n], strides = [%c1, %groups] : !scale_view
  %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%ldc, %c1] : !pto.tensor_view<?x?xbf16>

  %a_ring = pto.alloc_multi_tile : !a_ring
  %b_ring = pto.alloc_multi_tile : !b_ring
  %a_scale_ring = pto.alloc_multi_tile : !a_scale_ring
  %b_scale_ring = pto.alloc_multi_tile : !b_scale_ring
  %a_reg = pto.alloc_tile : !a_reg
  %b_reg = pto.alloc_tile : !b_reg
  %a_scale_reg = pto.alloc_tile : !a_scale_reg
  %b_scale_reg = pto.alloc_tile : !b_scale_reg
  %acc = pto.alloc_tile : !acc

  pto.set_flag["PIPE_MTE1", "PIPE_MTE2", "EVENT_ID0"]
  pto.set_flag["PIPE_MTE1", "PIPE_MTE2", "EVENT_ID1"]
  pto.set_flag["PIPE_M", "PIPE_MTE1", "EVENT_ID0"]
  func.call @load_step(%c0, %row, %col, %a_view, %b_view, %a_scale_view, %b_scale_view,
                       %a_ring, %b_ring, %a_scale_ring, %b_scale_ring)
      : (index, index, index, !data_view, !data_view, !scale_view, !scale_view,
         !a_ring, !b_ring, !a_scale_ring, !b_scale_ring) -> ()

  scf.for %step = %c0 to %steps step %c1 {
    %next = arith.addi %step, %c1 : index
    %has_next = arith.cmpi slt, %next, %steps : index
    scf.if %has_next {
      func.call @load_step(%next, %row, %col, %a_view, %b_view, %a_scale_view, %b_scale_view,
                           %a_ring, %b_ring, %a_scale_ring, %b_scale_ring)
          : (index, index, index, !data_view, !data_view, !scale_view, !scale_view,
             !a_ring, !b_ring, !a_scale_ring, !b_scale_ring) -> ()
    }

    %slot = arith.remui %step, %c2 : index
    %a_mat = pto.multi_tile_get %a_ring[%slot] : !a_ring -> !a_mat
    %b_mat = pto.multi_tile_get %b_ring[%slot] : !b_ring -> !b_mat
    %a_scale_mat = pto.multi_tile_get %a_scale_ring[%slot] : !a_scale_ring -> !a_scale_mat
    %b_scale_mat = pto.multi_tile_get %b_scale_ring[%slot] : !b_scale_ring -> !b_scale_mat
    pto.wait_flag["PIPE_MTE2", "PIPE_MTE1", %slot]
    pto.wait_flag["PIPE_M", "PIPE_MTE1", "EVENT_ID0"]
    pto.tmov ins(%a_mat : !a_mat) outs(%a_reg : !a_reg)
    pto.tmov ins(%b_mat : !b_mat) outs(%b_reg : !b_reg)
    pto.tmov ins(%a_scale_mat : !a_scale_mat) outs(%a_scale_reg : !a_scale_reg)
    pto.tmov ins(%b_scale_mat : !b_scale_mat) outs(%b_scale_reg : !b_scale_reg)
    pto.set_flag["PIPE_MTE1", "PIPE_MTE2", %slot]
    pto.set_flag["PIPE_MTE1", "PIPE_M", "EVENT_ID0"]

    pto.wait_flag["PIPE_MTE1", "PIPE_M", "EVENT_ID0"]
    %first = arith.cmpi eq, %step, %c0 : index
    scf.if %first {
      pto.tmatmul.mx ins(%a_reg, %a_scale_reg, %b_reg, %b_scale_reg
                         : !a_reg, !a_scale_reg, !b_reg, !b_scale_reg) outs(%acc : !acc)
    } else {
      pto.tmatmul.mx.acc ins(%acc, %a_reg, %a_scale_reg, %b_reg, %b_scale_reg
                             : !acc, !a_reg, !a_scale_reg, !b_reg, !b_scale_reg) outs(%acc : !acc)
    }
    pto.set_flag["PIPE_M", "PIPE_MTE1", "EVENT_ID0"]
  }

  pto.set_flag["PIPE_M", "PIPE_FIX", "EVENT_ID0"]
  pto.wait_flag["PIPE_M", "PIPE_FIX", "EVENT_ID0"]
  %c_window = pto.partition_view %c_view, offsets = [%row, %col], sizes = [%c256, %c256]
      : !pto.tensor_view<?x?xbf16> -> !c_window
  pto.tstore ins(%acc : !acc) outs(%c_window : !c_window)

  // No flag may be left set.
  pto.wait_flag["PIPE_MTE1", "PIPE_MTE2", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE1", "PIPE_MTE2", "EVENT_ID1"]
  pto.wait_flag["PIPE_M", "PIPE_MTE1", "EVENT_ID0"]
  return
}

// Fills slot step % 2 of each ring, once it is free.
func.func private @load_step(%step: index, %row: index, %col: index,
                             %a_view: !data_view, %b_view: !data_view,
                             %a_scale_view: !scale_view, %b_scale_view: !scale_view,
                             %a_ring: !a_ring, %b_ring: !b_ring,
                             %a_scale_ring: !a_scale_ring, %b_scale_ring: !b_scale_ring) {
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c256 = arith.constant 256 : index
  %kk = arith.muli %step, %c256 : index
  %group = arith.muli %step, %c8 : index
  %a_window = pto.partition_view %a_view, offsets = [%row, %kk], sizes = [%c256, %c256] : !data_view -> !data_window
  %b_window = pto.partition_view %b_view, offsets = [%kk, %col], sizes = [%c256, %c256] : !data_view -> !data_window
  %a_scale_window = pto.partition_view %a_scale_view, offsets = [%row, %group], sizes = [%c256, %c8]
      : !scale_view -> !a_scale_window
  %b_scale_window = pto.partition_view %b_scale_view, offsets = [%group, %col], sizes = [%c8, %c256]
      : !scale_view -> !b_scale_window

  %slot = arith.remui %step, %c2 : index
  %a_mat = pto.multi_tile_get %a_ring[%slot] : !a_ring -> !a_mat
  %b_mat = pto.multi_tile_get %b_ring[%slot] : !b_ring -> !b_mat
  %a_scale_mat = pto.multi_tile_get %a_scale_ring[%slot] : !a_scale_ring -> !a_scale_mat
  %b_scale_mat = pto.multi_tile_get %b_scale_ring[%slot] : !b_scale_ring -> !b_scale_mat
  pto.wait_flag["PIPE_MTE1", "PIPE_MTE2", %slot]
  pto.tload ins(%a_window : !data_window) outs(%a_mat : !a_mat)
  pto.tload ins(%b_window : !data_window) outs(%b_mat : !b_mat)
  pto.tload ins(%a_scale_window : !a_scale_window) outs(%a_scale_mat : !a_scale_mat)
  pto.tload ins(%b_scale_window : !b_scale_window) outs(%b_scale_mat : !b_scale_mat)
  pto.set_flag["PIPE_MTE2", "PIPE_MTE1", %slot]
  return
}
