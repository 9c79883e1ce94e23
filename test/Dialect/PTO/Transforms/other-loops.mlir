// Insertion, the verifier, the simulator and the compiler on affine loops and scf.forall.
// RUN: pto-opt %s --pto-insert-sync --pto-verify-sync=strict -o %t.mlir
// RUN: pto-opt %t.mlir --lower-affine --scf-forall-to-for -o %t.scf.mlir
// DEFINE: %{args} = --arg=random:96x128xf32 --arg=zeros:96x128xf32 --arg=5
// RUN: pto-run %t.scf.mlir --device=sim %{args} --save=1:%t.npy
// RUN: pto-run %t.mlir --device=sim %{args} --expect=1:%t.npy
// RUN: pto-run %t.mlir %{args} --expect=1:%t.npy

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @other_loops(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %c128 = arith.constant 128 : index
  %xs = pto.make_tensor_view %x, shape = [%c96, %c128], strides = [%c128, %c1] : !view
  %ys = pto.make_tensor_view %y, shape = [%c96, %c128], strides = [%c128, %c1] : !view
  %a = pto.alloc_tile : !tile
  scf.forall (%row, %col) = (0, 0) to (96, 128) step (16, 64) {
    %from = pto.partition_view %xs, offsets = [%row, %col], sizes = [%c16, %c64] : !view -> !window
    %to = pto.partition_view %ys, offsets = [%row, %col], sizes = [%c16, %c64] : !view -> !window
    pto.tload ins(%from : !window) outs(%a : !tile)
    pto.tstore ins(%a : !tile) outs(%to : !window)
  }
  affine.for %i = 1 to min affine_map<()[s0] -> (s0, 6)>()[%n] {
    %row = affine.apply affine_map<(d0) -> (d0 * 16)>(%i)
    %w = pto.partition_view %ys, offsets = [%row, %c0], sizes = [%c16, %c64] : !view -> !window
    pto.tload ins(%w : !window) outs(%a : !tile)
    affine.if affine_set<(d0) : (d0 mod 2 == 0)>(%i) {
      pto.tneg ins(%a : !tile) outs(%a : !tile)
    }
    pto.tstore ins(%a : !tile) outs(%w : !window)
  }
  return
}
