// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:128x64xf32

// Two halves of one tile are independent.

func.func @subviews_disjoint(%x: !pto.ptr<f32, gm>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
  %t = pto.alloc_tile : !pto.tile_buf<vec, 32x64xf32>
  %top = pto.subview %t[%c0, %c0] sizes [16, 64] : !pto.tile_buf<vec, 32x64xf32> -> !pto.tile_buf<vec, 16x64xf32>
  %other = pto.subview %t[%c16, %c0] sizes [16, 64] : !pto.tile_buf<vec, 32x64xf32> -> !pto.tile_buf<vec, 16x64xf32>
  %one = arith.constant 1.0 : f32
  pto.tload ins(%w : !pto.partition_tensor_view<16x64xf32>) outs(%top : !pto.tile_buf<vec, 16x64xf32>)
  pto.texpands ins(%one : f32) outs(%other : !pto.tile_buf<vec, 16x64xf32>)
  return
}
