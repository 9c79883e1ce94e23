// y[r, :] = x[r, :] / sqrt(mean(x[r, :]^2) + epsilon) * weight, in bf16 with f32 arithmetic, for rows
// of any length. Launch ceil(rows/4) blocks.

!narrow = !pto.tile_buf<vec, 4x1024xbf16>
!wide = !pto.tile_buf<vec, 4x1024xf32>
!narrow_row = !pto.tile_buf<vec, 1x1024xbf16>
!wide_row = !pto.tile_buf<vec, 1x1024xf32>
!column = !pto.tile_buf<vec, 4x1xf32, blayout=col_major>
!view = !pto.tensor_view<?x?xbf16>
!window = !pto.partition_tensor_view<4x1024xbf16>
!row_window = !pto.partition_tensor_view<1x1024xbf16>

func.func @rms_norm(%x: !pto.ptr<bf16>, %weight: !pto.ptr<bf16>,
                    %y: !pto.ptr<bf16> {llvm.noalias}, %rows32: i32, %cols32: i32, %epsilon: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c1024 = arith.constant 1024 : index
  %zero = arith.constant 0.0 : f32
  %rows = arith.index_cast %rows32 : i32 to index
  %cols = arith.index_cast %cols32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %row = arith.muli %block, %c4 : index
  %x_view = pto.make_tensor_view %x, shape = [%rows, %cols], strides = [%cols, %c1] : !view
  %y_view = pto.make_tensor_view %y, shape = [%rows, %cols], strides = [%cols, %c1] : !view
  %weight_view = pto.make_tensor_view %weight, shape = [%cols], strides = [%c1] : !pto.tensor_view<?xbf16>

  %narrow = pto.alloc_tile : !narrow
  %wide = pto.alloc_tile : !wide
  %squares = pto.alloc_tile : !wide
  %narrow_weight = pto.alloc_tile : !narrow_row
  %wide_weight = pto.alloc_tile : !wide_row
  %scale = pto.alloc_tile : !column

  // Columns past the end load as zero, and add nothing.
  pto.texpands ins(%zero : f32) outs(%squares : !wide)
  scf.for %col = %c0 to %cols step %c1024 {
    %in = pto.partition_view %x_view, offsets = [%row, %col], sizes = [%c4, %c1024] : !view -> !window
    pto.tload ins(%in : !window) outs(%narrow : !narrow)
    pto.tcvt ins(%narrow : !narrow) outs(%wide : !wide)
    pto.tmul ins(%wide, %wide : !wide, !wide) outs(%wide : !wide)
    pto.tadd ins(%squares, %wide : !wide, !wide) outs(%squares : !wide)
  }
  %count = arith.sitofp %cols32 : i32 to f32
  pto.trowsum ins(%squares : !wide) outs(%scale : !column)
  pto.tdivs ins(%scale, %count : !column, f32) outs(%scale : !column)
  pto.tadds ins(%scale, %epsilon : !column, f32) outs(%scale : !column)
  pto.trsqrt ins(%scale : !column) outs(%scale : !column)

  scf.for %col = %c0 to %cols step %c1024 {
    %in = pto.partition_view %x_view, offsets = [%row, %col], sizes = [%c4, %c1024] : !view -> !window
    %out = pto.partition_view %y_view, offsets = [%row, %col], sizes = [%c4, %c1024] : !view -> !window
    %weights = pto.partition_view %weight_view, offsets = [%col], sizes = [%c1024]
        : !pto.tensor_view<?xbf16> -> !row_window
    pto.tload ins(%in : !window) outs(%narrow : !narrow)
    pto.tload ins(%weights : !row_window) outs(%narrow_weight : !narrow_row)
    pto.tcvt ins(%narrow : !narrow) outs(%wide : !wide)
    pto.tcvt ins(%narrow_weight : !narrow_row) outs(%wide_weight : !wide_row)
    pto.trowexpandmul ins(%wide, %scale : !wide, !column) outs(%wide : !wide)
    pto.tcolexpandmul ins(%wide, %wide_weight : !wide, !wide_row) outs(%wide : !wide)
    pto.tcvt ins(%wide : !wide) outs(%narrow : !narrow)
    pto.tstore ins(%narrow : !narrow) outs(%out : !window)
  }
  return
}
