// RUN: pto-opt %s --verify-roundtrip --mlir-print-local-scope | FileCheck %s

!view = !pto.tensor_view<?x?xf16>
!tile = !pto.tile_buf<vec, 16x64xf32>
!ragged = !pto.tile_buf<vec, 16x64xf32, valid=?x?>

// CHECK-LABEL: @gm_views
func.func @gm_views(%p: !pto.ptr<f16>, %i: index) {
  %c16 = arith.constant 16 : index
  // CHECK: pto.addptr %{{.*}}, %{{.*}} : !pto.ptr<f16> -> !pto.ptr<f16>
  %q = pto.addptr %p, %i : <f16> -> <f16>
  // CHECK: pto.make_tensor_view %{{.*}}, shape = [%{{.*}}, %{{.*}}], strides = [%{{.*}}, %{{.*}}] {layout = #pto.layout<dn>} : !pto.tensor_view<?x?xf16>
  %v = pto.make_tensor_view %q, shape = [%i, %i], strides = [%i, %i] {layout = #pto.layout<dn>} : !view
  // CHECK: shape = [%{{.*}}], strides = [%{{.*}}] : !pto.tensor_view<?xf16>
  %flat = pto.make_tensor_view %p, shape = [%i] strides = [%i] : !pto.tensor_view<?xf16>
  // CHECK: pto.partition_view {{.*}} -> !pto.partition_tensor_view<16x?xf16>
  %derived = pto.partition_view %v, offsets = [%i, %i], sizes = [%c16, %i] : !view
  // CHECK: pto.partition_view {{.*}} -> !pto.partition_tensor_view<1x4096xf16>
  %other_rank = pto.partition_view %flat, offsets = [%i], sizes = [%i]
      : !pto.tensor_view<?xf16> -> !pto.partition_tensor_view<1x4096xf16>
  return
}

// CHECK-LABEL: @tiles
func.func @tiles(%addr: i64, %i: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %t = pto.alloc_tile : !tile
  // CHECK: pto.alloc_tile addr = %{{.*}} valid_row = %{{.*}} valid_col = %{{.*}} : !pto.tile_buf<vec, 16x64xf32, valid=?x?>
  %r = pto.alloc_tile addr = %addr valid_row = %i valid_col = %i : !ragged
  // CHECK: pto.subview %{{.*}} sizes [1, 32] : {{.*}} -> !pto.tile_buf<vec, 1x32xf32>
  %a = pto.subset %t[%c0, %i] sizes [1, 32] : !tile
  // CHECK: pto.subview {{.*}} -> !pto.tile_buf<vec, 1x32xf32, valid=?x?>
  %b = pto.subset %r[%c0, %i] sizes [1, 32] : !ragged
  %partial = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32, valid=10x40>
  // CHECK: pto.subview {{.*}} -> !pto.tile_buf<vec, 8x32xf32, valid=2x?>
  %c = pto.subset %partial[%c8, %i] sizes [8, 32] : !pto.tile_buf<vec, 16x64xf32, valid=10x40>
  // CHECK: pto.subview {{.*}} sizes [8, 8] valid [%{{.*}}, %{{.*}}] :
  %d = pto.subview %t[%i, %i] sizes [8, 8] valid [%i, %i] : !tile -> !pto.tile_buf<vec, 8x8xf32, valid=?x?>
  // CHECK: pto.treshape %{{.*}} : {{.*}} -> !pto.tile_buf<vec, 1x2048xf16>
  %e = pto.treshape %t : !tile -> !pto.tile_buf<vec, 1x2048xf16>
  // CHECK: pto.treshape.copy ins(
  pto.treshape ins(%t : !tile) outs(%r : !ragged)
  // CHECK: pto.set_validshape
  pto.set_validshape %r, %i, %i : !ragged
  // CHECK: pto.tile_buf_addr {{.*}} -> !pto.ptr<f32, ub>
  %u = pto.tile_buf_addr %t : !tile -> !pto.ptr<f32, ub>
  // CHECK: pto.castptr %{{.*}} : i64 -> !pto.ptr<f32, ub>
  %w = pto.castptr %addr : i64 -> !pto.ptr<f32, ub>
  // CHECK: pto.alloc_multi_tile valid_row = %{{.*}} valid_col = %{{.*}} : !pto.multi_tile_buf<
  %ring = pto.alloc_multi_tile valid_row = %i valid_col = %i : !pto.multi_tile_buf<!ragged, count=2>
  // CHECK: pto.multi_tile_get %{{.*}}[%{{.*}}] :
  %slot = pto.multi_tile_get %ring[%i] : !pto.multi_tile_buf<!ragged, count=2> -> !ragged
  return
}

// CHECK-LABEL: @structure
func.func @structure() {
  // CHECK-NEXT: pto.section.cube {
  // CHECK-NEXT: pto.get_block_idx{{$}}
  // CHECK-NEXT: pto.get_block_num{{$}}
  // CHECK-NEXT: }
  pto.section.cube {
    %0 = pto.get_block_idx
    %1 = pto.get_block_num : i64
  }
  // CHECK-NEXT: pto.section.vector {
  pto.section.vector {
    %0 = pto.get_subblock_idx
    %1 = pto.get_subblock_num
    // CHECK: pto.vecscope {
    // CHECK-NEXT: }
    pto.vecscope {
    }
  }
  return
}
