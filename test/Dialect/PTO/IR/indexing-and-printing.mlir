// RUN: pto-opt %s --verify-roundtrip --canonicalize --cse | FileCheck %s

!tile = !pto.tile_buf<vec, 1x64xf32>
!ints = !pto.tile_buf<vec, 1x64xi32>
!bytes = !pto.tile_buf<vec, 1x64xui8>
!ub = !pto.ptr<f32, ub>
!vreg = !pto.vreg<64xf32>
!mask = !pto.mask<b32>

// CHECK-LABEL: @optional_inputs
// CHECK-NEXT: pto.tgather.index ins(%arg0, %arg1 :
// CHECK-NEXT: %[[E:.*]] = pto.tgather.index ins(%arg0, %arg1, %arg1 :
// CHECK-NEXT: pto.tquant ins(%arg0, %arg0, %arg0 {quant_type = #pto.quant_type<INT8_ASYM>} : {{.*}} wait(%[[E]])
func.func @optional_inputs(%t: !tile, %at: !ints, %q: !bytes) {
  pto.tgather ins(%t, %at : !tile, !ints) outs(%t : !tile)
  %e = pto.tgather ins(%t, %at, %at : !tile, !ints, !ints) outs(%t : !tile) -> !pto.event
  pto.tquant ins(%t, %t, %t : !tile, !tile, !tile) outs(%q : !bytes)
      {quant_type = #pto<quant_type INT8_ASYM>} wait(%e)
  return
}

// CHECK-LABEL: @pairs
// CHECK-NEXT: pto.vldsx2 %arg0[%arg1] {dist = "DINTLV_B32"} :
// CHECK-NEXT: pto.vstsx2 %{{.*}}, %{{.*}}, %arg0[%arg1], %arg2 {dist = "INTLV_B32"} :
func.func @pairs(%u: !ub, %i: index, %m: !mask) {
  %x, %y = pto.vldsx2 %u[%i], "DINTLV_B32" : !ub, index -> !vreg, !vreg
  pto.vstsx2 %y, %x, %u[%i], "INTLV_B32", %m : !vreg, !vreg, !ub, index, !mask
  return
}

// CHECK-LABEL: @printing_is_not_dead
// CHECK-COUNT-2: pto.tprint ins(%arg0 :
// CHECK-COUNT-2: pto.print ins("n = %d\0A", %arg1 : i32)
func.func @printing_is_not_dead(%t: !tile, %n: i32) {
  pto.tprint ins(%t : !tile)
  %e = pto.tprint ins(%t : !tile) -> !pto.event
  pto.print ins("n = %d\n", %n : i32)
  pto.print ins("n = %d\n", %n : i32) wait(%e)
  return
}
