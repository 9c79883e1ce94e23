// C[m,256] (bf16) = A[m,4096] * B[256,4096]^T in MXFP4, for the m <= 16 tokens of a decoding step.
// Grid: 2

!a = !pto.tile_buf<left, 16x128x!pto.f4E2M1x2>
!b = !pto.tile_buf<right, 128x128x!pto.f4E2M1x2>
!a_scale = !pto.tile_buf<scaling, 16x8xf8E8M0FNU>
!b_scale = !pto.tile_buf<scaling, 8x128xf8E8M0FNU>
!a_scale_mat = !pto.tile_buf<mat, 16x128xf8E8M0FNU>
!b_scale_mat = !pto.tile_buf<mat, 128x128xf8E8M0FNU>
!acc = !pto.tile_buf<acc, 16x128xf32>
!pairs = !pto.ptr<!pto.f4E2M1x2>
!pair_view = !pto.tensor_view<?x?x!pto.f4E2M1x2>
!pair_window = !pto.partition_tensor_view<?x?x!pto.f4E2M1x2>
!scales = !pto.ptr<f8E8M0FNU>
!scale_view = !pto.tensor_view<?x?xf8E8M0FNU>
!scale_window = !pto.partition_tensor_view<?x?xf8E8M0FNU>
!c_view = !pto.tensor_view<?x?xbf16>
!c_window = !pto.partition_tensor_view<16x128xbf16>

func.func @decode_gemm(%a: !pairs, %b: !pairs, %a_scale: !scales, %b_scale: !scales,
                       %m32: i32, %c: !pto.ptr<bf16>) attributes {pto.waves = 2} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  %n = arith.constant 256 : index
  %pairs = arith.constant 2048 : index
  %groups = arith.constant 128 : index
  %m = arith.index_cast %m32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %col = arith.muli %block, %c128 : index

  %a_view = pto.make_tensor_view %a, shape = [%m, %pairs], strides = [%pairs, %c1] : !pair_view
  %a_scale_view = pto.make_tensor_view %a_scale, shape = [%m, %groups], strides = [%groups, %c1] : !scale_view
  %b_view = pto.make_tensor_view %b, shape = [%pairs, %n], strides = [%c1, %pairs] : !pair_view
  %b_scale_view = pto.make_tensor_view %b_scale, shape = [%groups, %n], strides = [%c1, %groups] : !scale_view

  // A step's scales are a few bytes of each row, so they are all loaded at once.
  %a_scale_window = pto.partition_view %a_scale_view, offsets = [%c0, %c0], sizes = [%c16, %c128] : !scale_view -> !scale_window
  %a_scale_mat = pto.alloc_tile : !a_scale_mat
  pto.tload ins(%a_scale_window : !scale_window) outs(%a_scale_mat : !a_scale_mat)
  %b_scale_window = pto.partition_view %b_scale_view, offsets = [%c0, %col], sizes = [%c128, %c128] : !scale_view -> !scale_window
  %b_scale_mat = pto.alloc_tile : !b_scale_mat
  pto.tload ins(%b_scale_window : !scale_window) outs(%b_scale_mat : !b_scale_mat)

  %zero = arith.constant 0.0 : f32
  %acc = pto.alloc_tile : !acc
  pto.texpands ins(%zero : f32) outs(%acc : !acc)
  scf.for %group = %c0 to %groups step %c8 {
    %pair = arith.muli %group, %c16 : index
    %a_window = pto.partition_view %a_view, offsets = [%c0, %pair], sizes = [%c16, %c128] : !pair_view -> !pair_window
    %b_window = pto.partition_view %b_view, offsets = [%pair, %col], sizes = [%c128, %c128] : !pair_view -> !pair_window
    %a_tile = pto.alloc_tile : !a
    %b_tile = pto.alloc_tile : !b
    %a_scales = pto.alloc_tile : !a_scale
    %b_scales = pto.alloc_tile : !b_scale
    pto.tload ins(%a_window : !pair_window) outs(%a_tile : !a)
    pto.tload ins(%b_window : !pair_window) outs(%b_tile : !b)
    pto.textract ins(%a_scale_mat, %c0, %group : !a_scale_mat, index, index) outs(%a_scales : !a_scale)
    pto.textract ins(%b_scale_mat, %group, %c0 : !b_scale_mat, index, index) outs(%b_scales : !b_scale)
    pto.tmatmul.mx.acc ins(%acc, %a_tile, %a_scales, %b_tile, %b_scales : !acc, !a, !a_scale, !b, !b_scale) outs(%acc : !acc)
  }

  %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%n, %c1] : !c_view
  %c_window = pto.partition_view %c_view, offsets = [%c0, %col], sizes = [%c16, %c128] : !c_view -> !c_window
  pto.tstore ins(%acc : !acc) outs(%c_window : !c_window)
  return
}
