// C[m, n] (f32) += A[m, k] * B[n, k]^T in bf16, for shapes with too few tiles to fill the chip.
// Each block multiplies `part` of K and adds its sums to C atomically, in no fixed order.
// Launch a block for each 128x128 tile of C and each part. 64 divides `part`.

!a_mat = !pto.tile_buf<mat, 128x64xbf16>
!a_reg = !pto.tile_buf<left, 128x64xbf16>
!a_window = !pto.partition_tensor_view<128x64xbf16>
!b_mat = !pto.tile_buf<mat, 64x128xbf16>
!b_reg = !pto.tile_buf<right, 64x128xbf16>
!b_window = !pto.partition_tensor_view<64x128xbf16>
!acc = !pto.tile_buf<acc, 128x128xf32>
!c_window = !pto.partition_tensor_view<128x128xf32>

func.func @split_k_gemm(%a: !pto.ptr<bf16>, %b: !pto.ptr<bf16>, %c: !pto.ptr<f32>, %m32: i32, %n32: i32, %k32: i32, %part32: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tile_m = arith.constant 128 : index
  %tile_n = arith.constant 128 : index
  %tile_k = arith.constant 64 : index
  %m = arith.index_cast %m32 : i32 to index
  %n = arith.index_cast %n32 : i32 to index
  %k = arith.index_cast %k32 : i32 to index
  %part = arith.index_cast %part32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %across = arith.ceildivui %n, %tile_n : index
  %parts = arith.ceildivui %k, %part : index
  %tile = arith.divui %block, %parts : index
  %my_part = arith.remui %block, %parts : index
  %begin = arith.muli %my_part, %part : index
  %next = arith.addi %begin, %part : index
  %end = arith.minui %next, %k : index
  %block_row = arith.divui %tile, %across : index
  %block_col = arith.remui %tile, %across : index
  %row = arith.muli %block_row, %tile_m : index
  %col = arith.muli %block_col, %tile_n : index
  %a_view = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !pto.tensor_view<?x?xbf16>
  %a_mat = pto.alloc_tile : !a_mat
  %a_reg = pto.alloc_tile : !a_reg
  %b_view = pto.make_tensor_view %b, shape = [%k, %n], strides = [%c1, %k] : !pto.tensor_view<?x?xbf16>
  %b_mat = pto.alloc_tile : !b_mat
  %b_reg = pto.alloc_tile : !b_reg
  %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%n, %c1] : !pto.tensor_view<?x?xf32>
  %acc = pto.alloc_tile : !acc
  scf.for %kk = %begin to %end step %tile_k {
    %a_window = pto.partition_view %a_view, offsets = [%row, %kk], sizes = [%tile_m, %tile_k] : !pto.tensor_view<?x?xbf16> -> !a_window
    pto.tload ins(%a_window : !a_window) outs(%a_mat : !a_mat)
    %b_window = pto.partition_view %b_view, offsets = [%kk, %col], sizes = [%tile_k, %tile_n] : !pto.tensor_view<?x?xbf16> -> !b_window
    pto.tload ins(%b_window : !b_window) outs(%b_mat : !b_mat)
    pto.tmov ins(%a_mat : !a_mat) outs(%a_reg : !a_reg)
    pto.tmov ins(%b_mat : !b_mat) outs(%b_reg : !b_reg)
    %first = arith.cmpi eq, %kk, %begin : index
    scf.if %first {
      pto.tmatmul ins(%a_reg, %b_reg : !a_reg, !b_reg) outs(%acc : !acc)
    } else {
      pto.tmatmul.acc ins(%acc, %a_reg, %b_reg : !acc, !a_reg, !b_reg) outs(%acc : !acc)
    }
  }
  %c_window = pto.partition_view %c_view, offsets = [%row, %col], sizes = [%tile_m, %tile_n] : !pto.tensor_view<?x?xf32> -> !c_window
  pto.tstore ins(%acc : !acc) outs(%c_window : !c_window) {atomic = #pto.atomic<add>}
  return
}
