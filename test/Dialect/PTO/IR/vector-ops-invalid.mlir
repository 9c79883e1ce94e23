// RUN: pto-opt %s --split-input-file --verify-diagnostics

!gm = !pto.ptr<f32>
func.func @copy_within_gm(%g: !gm, %n: i64) {
  // expected-error @below {{must be pointer to ub}}
  pto.copy_gm_to_ubuf %g, %g, %n : !gm, !gm, i64
  return
}

// -----

!gm = !pto.ptr<f32>
!ub = !pto.ptr<f32, ub>
func.func @copy_without_length(%g: !gm, %u: !ub) {
  // expected-error @below {{takes two pointers and a length in bytes}}
  pto.mte_gm_ub %g, %u : !gm, !ub
  return
}

// -----

!gm = !pto.ptr<f32>
!ub = !pto.ptr<f32, ub>
func.func @negative_length(%g: !gm, %u: !ub) {
  %n = arith.constant -1 : i64
  // expected-error @below {{has a negative length or count, -1}}
  pto.copy_ubuf_to_gm %u, %g, %n : !ub, !gm, i64
  return
}

// -----

!gm = !pto.ptr<f32>
!vreg = !pto.vreg<64xf32>
func.func @load_from_gm(%g: !gm, %i: index) {
  // expected-error @below {{must be pointer to ub}}
  %v = pto.vlds %g[%i] : !gm -> !vreg
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!vreg = !pto.vreg<64xf32>
func.func @store_dist_on_load(%u: !ub, %i: index) {
  // expected-error @below {{does not know the dist "PK_B32"; use NORM, BRC_B*}}
  %v = pto.vlds %u[%i] {dist = "PK_B32"} : !ub -> !vreg
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!halves = !pto.vreg<128xf16>
func.func @load_converts(%u: !ub, %i: index) {
  // expected-error @below {{has a register of 'f16' and a pointer to 'f32'}}
  %v = pto.vlds %u[%i] : !ub -> !halves
  return
}

// -----

!vreg = !pto.vreg<64xf32>
func.func @mask_of_other_lanes(%v: !vreg, %m: !pto.mask<b16>) {
  // expected-error @below {{has a mask of 16-bit lanes, but works on 32-bit lanes}}
  %r = pto.vexp %v, %m : !vreg, !pto.mask<b16> -> !vreg
  return
}

// -----

!vreg = !pto.vreg<64xf32>
!halves = !pto.vreg<128xf16>
func.func @mixed_registers(%v: !vreg, %h: !halves) {
  // expected-error @below {{convert with pto.vcvt}}
  %r = pto.vadd %v, %h : !vreg, !halves -> !vreg
  return
}

// -----

func.func @unknown_pattern() {
  // expected-error @below {{does not know that pattern}}
  %m = pto.pset_b32 "PAT_M3" : !pto.mask<b32>
  return
}

// -----

!vreg = !pto.vreg<64xf32>
func.func @unknown_comparison(%v: !vreg) {
  // expected-error @below {{does not know the comparison "less"}}
  %m = pto.vcmp %v, %v, "less" : !vreg, !vreg -> !pto.mask<b32>
  return
}

// -----

!vreg = !pto.vreg<64xf32>
!halves = !pto.vreg<128xf16>
func.func @part_out_of_range(%v: !vreg) {
  // expected-error @below {{each wide lane has 2 to choose from}}
  %h = pto.vcvt %v {part = "P2"} : !vreg -> !halves
  return
}

// -----

!vreg = !pto.vreg<64xf32>
!halves = !pto.vreg<128xf16>
func.func @unknown_rounding(%v: !vreg) {
  // expected-error @below {{does not know the rounding "H"}}
  %h = pto.vcvt %v {rnd = "H"} : !vreg -> !halves
  return
}

// -----

func.func @paired_load_with_a_store_dist(%u: !pto.ptr<f32, ub>, %i: index) {
  // expected-error @below {{needs the dist DINTLV_B8, DINTLV_B16 or DINTLV_B32}}
  %x, %y = pto.vldsx2 %u[%i] {dist = "INTLV_B32"} : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>, !pto.vreg<64xf32>
  return
}

// -----

func.func @paired_store_with_a_narrow_mask(%x: !pto.vreg<64xf32>, %u: !pto.ptr<f32, ub>, %i: index, %m: !pto.mask<b16>) {
  // expected-error @below {{has a mask of 16-bit lanes, but works on 32-bit lanes}}
  pto.vstsx2 %x, %x, %u[%i], %m : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b16>
  return
}

// -----

func.func @interleaving_two_types(%x: !pto.vreg<64xf32>, %y: !pto.vreg<64xi32>) {
  // expected-error @below {{needs registers of one type}}
  %a, %b = pto.vintlv %x, %y : !pto.vreg<64xf32>, !pto.vreg<64xi32> -> !pto.vreg<64xf32>, !pto.vreg<64xf32>
  return
}
