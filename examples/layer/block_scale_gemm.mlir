// C[M, 256] (bf16) = A[M, 4096] * B[256, 4096]^T in e4m3, with f32 scales: a_scale[32, M] has one
// for each 128 values of a row, and b_scale[2, 32] one for each 128x128 block. One block for each
// 128x128 tile of C: launch 2 * ceil(M/128).
// Grid: 2

!a = !pto.tile_buf<left, 128x128xf8E4M3FN>
!b = !pto.tile_buf<right, 128x128xf8E4M3FN>
!acc = !pto.tile_buf<acc, 128x128xf32>
!wide = !pto.tile_buf<vec, 128x128xf32>
!narrow = !pto.tile_buf<vec, 128x128xbf16>
!factors = !pto.tile_buf<vec, 128x1xf32, blayout=col_major>
!view = !pto.tensor_view<?x?xf8E4M3FN>
!factors_view = !pto.tensor_view<?x?xf32>
!c_view = !pto.tensor_view<?x?xbf16>
!window = !pto.partition_tensor_view<128x128xf8E4M3FN>
!factors_window = !pto.partition_tensor_view<128x1xf32>
!c_window = !pto.partition_tensor_view<128x128xbf16>

func.func @block_scale_gemm(%a: !pto.ptr<f8E4M3FN>, %b: !pto.ptr<f8E4M3FN>, %a_scale: !pto.ptr<f32>,
                            %b_scale: !pto.ptr<f32>, %m32: i32, %c: !pto.ptr<bf16> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %n = arith.constant 256 : index
  %k = arith.constant 4096 : index
  %zero = arith.constant 0.0 : f32
  %across = arith.divui %n, %c128 : index
  %steps = arith.divui %k, %c128 : index
  %m = arith.index_cast %m32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %block_row = arith.divui %block, %across : index
  %block_col = arith.remui %block, %across : index
  %row = arith.muli %block_row, %c128 : index
  %col = arith.muli %block_col, %c128 : index
  %first_scale = arith.muli %block_col, %steps : index
  %b_scales = pto.addptr %b_scale, %first_scale : !pto.ptr<f32> -> !pto.ptr<f32>
  %a_view = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !view
  %b_view = pto.make_tensor_view %b, shape = [%k, %n], strides = [%c1, %k] : !view
  %factors_view = pto.make_tensor_view %a_scale, shape = [%m, %steps], strides = [%c1, %m] : !factors_view
  %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%n, %c1] : !c_view

  %a_tile = pto.alloc_tile : !a
  %b_tile = pto.alloc_tile : !b
  %factors = pto.alloc_tile : !factors
  %acc = pto.alloc_tile : !acc
  %part = pto.alloc_tile : !wide
  %sum = pto.alloc_tile : !wide
  pto.texpands ins(%zero : f32) outs(%sum : !wide)
  scf.for %step = %c0 to %steps step %c1 {
    %kk = arith.muli %step, %c128 : index
    %a_window = pto.partition_view %a_view, offsets = [%row, %kk], sizes = [%c128, %c128] : !view -> !window
    %b_window = pto.partition_view %b_view, offsets = [%kk, %col], sizes = [%c128, %c128] : !view -> !window
    %factors_window = pto.partition_view %factors_view, offsets = [%row, %step], sizes = [%c128, %c1]
        : !factors_view -> !factors_window
    pto.tload ins(%a_window : !window) outs(%a_tile : !a)
    pto.tload ins(%b_window : !window) outs(%b_tile : !b)
    pto.tload ins(%factors_window : !factors_window) outs(%factors : !factors)
    %b_factor = pto.load_scalar %b_scales[%step] : !pto.ptr<f32> -> f32
    pto.tmuls ins(%factors, %b_factor : !factors, f32) outs(%factors : !factors)
    pto.tmatmul ins(%a_tile, %b_tile : !a, !b) outs(%acc : !acc)
    pto.tmov ins(%acc : !acc) outs(%part : !wide)
    pto.trowexpandfma ins(%part, %factors, %sum : !wide, !factors, !wide) outs(%sum : !wide)
  }
  %narrow = pto.alloc_tile : !narrow
  %c_window = pto.partition_view %c_view, offsets = [%row, %col], sizes = [%c128, %c128] : !c_view -> !c_window
  pto.tcvt ins(%sum : !wide) outs(%narrow : !narrow)
  pto.tstore ins(%narrow : !narrow) outs(%c_window : !c_window)
  return
}
