// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics
// RUN: pto-run %s --device=sim --sync=manual --arg=zeros:128x64xf32

// Two loads, a matmul that waits for both, and a store that waits for it.

func.func @event_chain_matmul(%x: !pto.ptr<f32, gm>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
  %square = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x16xf32>
  %a = pto.alloc_tile : !pto.tile_buf<left, 16x16xf32>
  %b = pto.alloc_tile : !pto.tile_buf<right, 16x64xf32>
  %c = pto.alloc_tile : !pto.tile_buf<acc, 16x64xf32>
  %e0 = pto.tload ins(%square : !pto.partition_tensor_view<16x16xf32>) outs(%a : !pto.tile_buf<left, 16x16xf32>) -> !pto.event
  %e1 = pto.tload ins(%w : !pto.partition_tensor_view<16x64xf32>) outs(%b : !pto.tile_buf<right, 16x64xf32>) -> !pto.event
  %e2 = pto.tmatmul ins(%a, %b : !pto.tile_buf<left, 16x16xf32>, !pto.tile_buf<right, 16x64xf32>) outs(%c : !pto.tile_buf<acc, 16x64xf32>) wait(%e0, %e1) -> !pto.event
  pto.tstore ins(%c : !pto.tile_buf<acc, 16x64xf32>) outs(%w : !pto.partition_tensor_view<16x64xf32>) wait(%e2)
  return
}
