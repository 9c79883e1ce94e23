// RUN: pto-opt %s --verify-roundtrip --mlir-print-local-scope | FileCheck %s

!window = !pto.partition_tensor_view<16x64xf32>
!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
!ints = !pto.tile_buf<vec, 16x64xi32>
!bits = !pto.tile_buf<vec, 16x32xui8>
!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>

// CHECK-LABEL: @events
func.func @events(%w: !window, %t: !tile) {
  // CHECK: %[[E:.*]] = pto.tload ins({{.*}}) outs({{.*}}) -> !pto.event
  %e = pto.tload ins(%w : !window) outs(%t : !tile) -> !pto.event
  // CHECK: %[[F:.*]] = pto.trowexpandmul {{.*}} wait(%[[E]]) {tag} -> !pto.event
  %f = pto.trowexpandmul ins(%t, %t : !tile, !tile) outs(%t : !tile) {tag} wait(%e) -> !pto.event
  // CHECK: pto.tstore {{.*}} wait(%[[E]], %[[F]])
  pto.tstore ins(%t : !tile) outs(%w : !window) wait(%e, %f)
  return
}

// CHECK-LABEL: @attributes_inside_ins
func.func @attributes_inside_ins(%t: !tile, %h: !half, %i: !ints, %m: !bits, %s: f32, %n: i32) {
  // CHECK: pto.tcvt ins(%{{.*}} {rmode = #pto.round_mode<FLOOR>, satmode = #pto.saturation_mode<OFF>} : !pto
  pto.tcvt ins(%t {rmode = #pto<round_mode FLOOR>} : !tile) outs(%i : !ints) {satmode = #pto<saturation_mode OFF>}
  // CHECK: pto.tgather ins(%{{.*}} {maskPattern = #pto.mask_pattern<P1010>} : !pto
  pto.tgather ins(%t, {maskPattern = #pto.mask_pattern<P1010>} : !tile) outs(%h : !half)
  // CHECK: pto.tcmp ins(%{{.*}}, %{{.*}} {cmpMode = #pto.cmp<lt>} : {{.*}}, f32)
  pto.tcmps ins(%t, %s {cmpMode = #pto<cmp lt>} : !tile, f32) outs(%m : !bits)
  // CHECK: pto.tci ins(%{{.*}} {descending = true} : i32)
  pto.tci ins(%n {descending = true} : i32) outs(%i : !ints)
  return
}

// CHECK-LABEL: @scratch_is_optional
func.func @scratch_is_optional(%t: !tile, %c: !column, %m: !bits) {
  // CHECK: pto.trowmax ins(%arg0, %arg0 :
  pto.trowmax ins(%t, %t : !tile, !tile) outs(%c : !column)
  // CHECK: pto.trowsum ins(%arg0 :
  pto.trowsum ins(%t : !tile) outs(%c : !column)
  // CHECK: pto.tcolsum ins(%arg0, %arg0 : {{.*}} {isBinary = true}
  pto.tcolsum ins(%t, %t {isBinary = true} : !tile, !tile) outs(%t : !tile)
  // CHECK: pto.tsel ins(%arg2, %arg0, %arg0, %arg0 :
  pto.tsel ins(%m, %t, %t, %t : !bits, !tile, !tile, !tile) outs(%t : !tile)
  return
}

// CHECK-LABEL: @single_elements
func.func @single_elements(%t: !tile, %p: !pto.ptr<f32>, %i: index) {
  // CHECK: %[[X:.*]] = pto.tgetval ins({{.*}}, index) outs : f32
  %x = pto.tgetval ins(%t, %i : !tile, index) outs : f32
  // CHECK: pto.tgetval ins({{.*}}, index) outs : f32 -> !pto.event
  %y, %e = pto.tgetval ins(%t, %i : !tile, index) -> f32, !pto.event
  // CHECK: pto.tsetval ins(%{{.*}}, %[[X]] : index, f32) outs(
  pto.tsetval ins(%i, %x : index, f32) outs(%t : !tile)
  // CHECK: pto.load_scalar %{{.*}}[%{{.*}}] : !pto.ptr<f32> -> f32
  %z = pto.load_scalar %p[%i] : !pto.ptr<f32> -> f32
  // CHECK: pto.store_scalar %{{.*}}, %{{.*}}[%{{.*}}] wait(%{{.*}}) : !pto.ptr<f32>, f32
  pto.store_scalar %z, %p[%i] wait(%e) : !pto.ptr<f32>, f32
  return
}

!left = !pto.tile_buf<left, 16x32x!pto.f4E2M1x2>
!right = !pto.tile_buf<right, 64x32xf8E4M3FN>
!left_scale = !pto.tile_buf<scaling, 16x2x!pto.f8E8M0, fractal=32>
!right_scale = !pto.tile_buf<scaling, 2x32xui8>
!acc = !pto.tile_buf<acc, 16x32xf32>

// CHECK-LABEL: @scaled_matmul
func.func @scaled_matmul(%a: !left, %as: !left_scale, %b: !right, %bs: !right_scale, %c: !acc) {
  // CHECK: pto.tget_scale_addr ins(%arg0 : {{.*}}) outs(%arg1 :
  pto.tget_scale_addr ins(%a : !left) outs(%as : !left_scale)
  // CHECK: pto.tmatmul.mx.acc ins(%arg4, %arg0, %arg1, %arg2, %arg3 :
  pto.tmatmul.mx.acc ins(%c, %a, %as, %b, %bs : !acc, !left, !left_scale, !right, !right_scale) outs(%c : !acc)
  return
}
