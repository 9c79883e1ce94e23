// C[m, n] = A[m, k] * B[n, k]^T in bf16, with the tiles in an order that suits the caches.
// Launch a block for each 256x256 tile of C.
//
// The chip deals blocks to its 8 XCDs in turn, and each XCD has an L2 of its own. In row order,
// the 32 blocks that one XCD runs at a time share few rows of A or B. Here they cover 4x8 tiles.

!a_mat = !pto.tile_buf<mat, 256x64xbf16>
!a_reg = !pto.tile_buf<left, 256x64xbf16>
!a_window = !pto.partition_tensor_view<256x64xbf16>
!b_mat = !pto.tile_buf<mat, 64x256xbf16>
!b_reg = !pto.tile_buf<right, 64x256xbf16>
!b_window = !pto.partition_tensor_view<64x256xbf16>
!acc = !pto.tile_buf<acc, 256x256xf32>
!c_window = !pto.partition_tensor_view<256x256xbf16>

func.func @banded_gemm(%a: !pto.ptr<bf16>, %b: !pto.ptr<bf16>, %c: !pto.ptr<bf16>, %m32: i32, %n32: i32, %k32: i32, %ldc32: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tile_m = arith.constant 256 : index
  %tile_n = arith.constant 256 : index
  %tile_k = arith.constant 64 : index
  %m = arith.index_cast %m32 : i32 to index
  %n = arith.index_cast %n32 : i32 to index
  %k = arith.index_cast %k32 : i32 to index
  %ldc = arith.index_cast %ldc32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %across = arith.ceildivui %n, %tile_n : index
  %down = arith.ceildivui %m, %tile_m : index

  // Each XCD takes a run of consecutive places. The first few runs may be one longer.
  %xcds = arith.constant 8 : index
  %tiles = arith.muli %down, %across : index
  %xcd = arith.remui %block, %xcds : index
  %turn = arith.divui %block, %xcds : index
  %run = arith.divui %tiles, %xcds : index
  %longer = arith.remui %tiles, %xcds : index
  %longer_before = arith.minui %xcd, %longer : index
  %runs_before = arith.muli %xcd, %run : index
  %start = arith.addi %runs_before, %longer_before : index
  %place = arith.addi %start, %turn : index

  // Places go down the columns of a band of 4 rows of tiles. The last band may be lower.
  %band_rows = arith.constant 4 : index
  %band_tiles = arith.muli %band_rows, %across : index
  %band = arith.divui %place, %band_tiles : index
  %inside = arith.remui %place, %band_tiles : index
  %top = arith.muli %band, %band_rows : index
  %below = arith.subi %down, %top : index
  %height = arith.minui %below, %band_rows : index
  %row_inside = arith.remui %inside, %height : index
  %block_row = arith.addi %top, %row_inside : index
  %block_col = arith.divui %inside, %height : index

  %row = arith.muli %block_row, %tile_m : index
  %col = arith.muli %block_col, %tile_n : index
  %a_view = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !pto.tensor_view<?x?xbf16>
  %a_mat = pto.alloc_tile : !a_mat
  %a_reg = pto.alloc_tile : !a_reg
  %b_view = pto.make_tensor_view %b, shape = [%k, %n], strides = [%c1, %k] : !pto.tensor_view<?x?xbf16>
  %b_mat = pto.alloc_tile : !b_mat
  %b_reg = pto.alloc_tile : !b_reg
  %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%ldc, %c1] : !pto.tensor_view<?x?xbf16>
  %acc = pto.alloc_tile : !acc
  scf.for %kk = %c0 to %k step %tile_k {
    %a_window = pto.partition_view %a_view, offsets = [%row, %kk], sizes = [%tile_m, %tile_k] : !pto.tensor_view<?x?xbf16> -> !a_window
    pto.tload ins(%a_window : !a_window) outs(%a_mat : !a_mat)
    %b_window = pto.partition_view %b_view, offsets = [%kk, %col], sizes = [%tile_k, %tile_n] : !pto.tensor_view<?x?xbf16> -> !b_window
    pto.tload ins(%b_window : !b_window) outs(%b_mat : !b_mat)
    pto.tmov ins(%a_mat : !a_mat) outs(%a_reg : !a_reg)
    pto.tmov ins(%b_mat : !b_mat) outs(%b_reg : !b_reg)
    %first = arith.cmpi eq, %kk, %c0 : index
    scf.if %first {
      pto.tmatmul ins(%a_reg, %b_reg : !a_reg, !b_reg) outs(%acc : !acc)
    } else {
      pto.tmatmul.acc ins(%acc, %a_reg, %b_reg : !acc, !a_reg, !b_reg) outs(%acc : !acc)
    }
  }
  %c_window = pto.partition_view %c_view, offsets = [%row, %col], sizes = [%tile_m, %tile_n] : !pto.tensor_view<?x?xbf16> -> !c_window
  pto.tstore ins(%acc : !acc) outs(%c_window : !c_window)
  return
}
