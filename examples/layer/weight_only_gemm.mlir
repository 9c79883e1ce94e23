// C[M, 256] = A[M, 4096] * B[256, 4096]^T for M <= 16, with A and C in bf16 and B in MXFP4.
// One block for each 128 columns of C.
// Grid: 2

!a = !pto.tile_buf<left, 16x256xbf16>
!pairs = !pto.tile_buf<mat, 128x128x!pto.f4E2M1x2>
!scales = !pto.tile_buf<mat, 8x128xf8E8M0FNU>
!b = !pto.tile_buf<right, 256x128xbf16>
!acc = !pto.tile_buf<acc, 16x128xf32>
!view = !pto.tensor_view<?x?xbf16>
!pairs_view = !pto.tensor_view<?x?x!pto.f4E2M1x2>
!scales_view = !pto.tensor_view<?x?xf8E8M0FNU>
!a_window = !pto.partition_tensor_view<16x256xbf16>
!pairs_window = !pto.partition_tensor_view<128x128x!pto.f4E2M1x2>
!scales_window = !pto.partition_tensor_view<8x128xf8E8M0FNU>
!c_window = !pto.partition_tensor_view<16x128xbf16>

func.func @weight_only_gemm(%a: !pto.ptr<bf16>, %b: !pto.ptr<!pto.f4E2M1x2>,
                            %b_scale: !pto.ptr<f8E8M0FNU>, %m32: i32, %c: !pto.ptr<bf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  %n = arith.constant 256 : index
  %k = arith.constant 4096 : index
  %tile_m = arith.constant 16 : index
  %tile_n = arith.constant 128 : index
  %tile_k = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %k_pairs = arith.divui %k, %c2 : index
  %k_groups = arith.divui %k, %c32 : index
  %tile_pairs = arith.divui %tile_k, %c2 : index
  %tile_groups = arith.divui %tile_k, %c32 : index
  %m = arith.index_cast %m32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %col = arith.muli %block, %tile_n : index
  %a_view = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !view
  %pairs_view = pto.make_tensor_view %b, shape = [%k_pairs, %n], strides = [%c1, %k_pairs] : !pairs_view
  %scales_view = pto.make_tensor_view %b_scale, shape = [%k_groups, %n], strides = [%c1, %k_groups] : !scales_view
  %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%n, %c1] : !view

  %a_tile = pto.alloc_tile : !a
  %pairs = pto.alloc_tile : !pairs
  %scales = pto.alloc_tile : !scales
  %b_tile = pto.alloc_tile : !b
  %acc = pto.alloc_tile : !acc
  pto.texpands ins(%zero : f32) outs(%acc : !acc)
  scf.for %kk = %c0 to %k step %tile_k {
    %pair = arith.divui %kk, %c2 : index
    %group = arith.divui %kk, %c32 : index
    %a_window = pto.partition_view %a_view, offsets = [%c0, %kk], sizes = [%tile_m, %tile_k] : !view -> !a_window
    %pairs_window = pto.partition_view %pairs_view, offsets = [%pair, %col], sizes = [%tile_pairs, %tile_n]
        : !pairs_view -> !pairs_window
    %scales_window = pto.partition_view %scales_view, offsets = [%group, %col], sizes = [%tile_groups, %tile_n]
        : !scales_view -> !scales_window
    pto.tload ins(%a_window : !a_window) outs(%a_tile : !a)
    pto.tload ins(%pairs_window : !pairs_window) outs(%pairs : !pairs)
    pto.tload ins(%scales_window : !scales_window) outs(%scales : !scales)
    pto.tdequant.mx ins(%pairs, %scales : !pairs, !scales) outs(%b_tile : !b)
    pto.tmatmul.acc ins(%acc, %a_tile, %b_tile : !acc, !a, !b) outs(%acc : !acc)
  }
  %c_window = pto.partition_view %c_view, offsets = [%c0, %col], sizes = [%tile_m, %tile_n] : !view -> !c_window
  pto.tstore ins(%acc : !acc) outs(%c_window : !c_window)
  return
}
