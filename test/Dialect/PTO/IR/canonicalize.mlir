// RUN: pto-opt %s --canonicalize | FileCheck %s
// RUN: pto-opt %s --int-range-optimizations | FileCheck %s --check-prefix=RANGES

!tile = !pto.tile_buf<vec, 16x64xf32>
!flat = !pto.tile_buf<vec, 1x1024xf32>
!short = !pto.tile_buf<vec, 16x64xf32, valid=16x?>
!ragged = !pto.tile_buf<vec, 16x64xf32, valid=?x?>

// CHECK-LABEL: @pointers
// CHECK: %ptr = pto.addptr %arg0, %c5
// CHECK-NEXT: %[[CAST:.*]] = pto.castptr %arg1 : i64 -> !pto.ptr<i8, {{.*}}>
// CHECK-NEXT: return %arg0, %ptr, %arg0, %[[CAST]]
func.func @pointers(%p: !pto.ptr<f32>, %address: i64)
    -> (!pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<i8, ub>) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %back = arith.constant -2 : index
  %same = pto.addptr %p, %c0 : !pto.ptr<f32>
  %far = pto.addptr %p, %c7 : !pto.ptr<f32>
  %near = pto.addptr %far, %back : !pto.ptr<f32>
  %bytes = pto.castptr %p : !pto.ptr<f32> -> !pto.ptr<i8>
  %again = pto.castptr %bytes : !pto.ptr<i8> -> !pto.ptr<f32>
  %u = pto.castptr %address : i64 -> !pto.ptr<f32, ub>
  %v = pto.castptr %u : !pto.ptr<f32, ub> -> !pto.ptr<i8, ub>
  return %same, %near, %again, %v : !pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<i8, ub>
}

// CHECK-LABEL: @other_names_of_a_whole_tile
// CHECK-NEXT: return %arg0, %arg0, %arg0
func.func @other_names_of_a_whole_tile(%t: !tile) -> (!tile, !tile, !tile) {
  %c0 = arith.constant 0 : index
  %whole = pto.subview %t[%c0, %c0] sizes [16, 64] : !tile
  %same = pto.treshape %t : !tile -> !tile
  %flat = pto.treshape %t : !tile -> !flat
  %again = pto.treshape %flat : !flat -> !tile
  return %whole, %same, %again : !tile, !tile, !tile
}

// CHECK-LABEL: @handles_with_another_valid_shape_stay
// CHECK: %subview = pto.subview
// CHECK-COUNT-3: pto.treshape
func.func @handles_with_another_valid_shape_stay(%t: !ragged, %s: !short) -> (!ragged, !ragged, !short) {
  %c0 = arith.constant 0 : index
  %whole = pto.subview %t[%c0, %c0] sizes [16, 64] : !ragged
  %same = pto.treshape %t : !ragged -> !ragged
  %flat = pto.treshape %s : !short -> !flat
  %full = pto.treshape %flat : !flat -> !short
  return %whole, %same, %full : !ragged, !ragged, !short
}

// CHECK-LABEL: @sync
// CHECK-NEXT: pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID3"]
// CHECK-NEXT: pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID3"]
// CHECK-NEXT: pto.assume %arg0
// CHECK-NEXT: return
func.func @sync(%condition: i1) {
  %c3 = arith.constant 3 : index
  %true = arith.constant true
  pto.set_flag["PIPE_V", "PIPE_MTE3", %c3]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", %c3]
  pto.assume %true
  pto.assume %condition
  return
}

// RANGES-LABEL: @ids
// RANGES: %block_idx = pto.get_block_idx
// RANGES: %[[FIRST:.*]] = arith.cmpi eq, %block_idx
// RANGES: return %true, %true, %true, %[[FIRST]]
func.func @ids() -> (i1, i1, i1, i1) {
  %c0 = arith.constant 0 : i64
  %c2 = arith.constant 2 : i64
  %block = pto.get_block_idx
  %blocks = pto.get_block_num
  %core = pto.get_subblock_idx
  %a = arith.cmpi sge, %block, %c0 : i64
  %b = arith.cmpi sgt, %blocks, %c0 : i64
  %c = arith.cmpi slt, %core, %c2 : i64
  %first = arith.cmpi eq, %block, %c0 : i64
  return %a, %b, %c, %first : i1, i1, i1, i1
}
