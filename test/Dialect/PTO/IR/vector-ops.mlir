// RUN: pto-opt %s --verify-roundtrip --mlir-print-local-scope | FileCheck %s

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>
!v = !pto.vreg<64xf32>
!m = !pto.mask<b32>

// CHECK-LABEL: @copies
func.func @copies(%g: !gm, %u: !ub, %n: i64, %zero: i64) {
  // CHECK-COUNT-2: pto.copy_gm_to_ubuf %arg0, %arg1, %arg2 : !pto.ptr<f32>, !pto.ptr<f32, ub>, i64
  pto.copy_gm_to_ubuf %g, %u, %n : !gm, !ub, i64
  pto.copy_gm_to_ubuf %u, %g, %n : !ub, !gm, i64
  // CHECK: pto.copy_gm_to_ubuf %arg0, %arg1, %arg2 nburst(%arg2, %arg2, %arg3) :
  pto.mte_gm_ub %g, %u, %zero, %n nburst(%n, %n, %zero) : !gm, !ub, i64, i64, i64, i64, i64
  // CHECK-COUNT-2: pto.copy_ubuf_to_gm %arg1, %arg0, %arg2 nburst(%arg2, %arg2, %arg3) :
  pto.mte_ub_gm %u, %g, %n nburst(%n, %n, %zero) : !ub, !gm, i64, i64, i64, i64
  pto.copy_ubuf_to_gm %g, %u, %n nburst(%n, %n, %zero) : !gm, !ub, i64
  return
}

// CHECK-LABEL: @registers
func.func @registers(%u: !ub, %i: index, %n: i32, %s: f32) {
  // CHECK: %[[ALL:.*]] = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
  %all = pto.pset_b32 "PAT_ALL" : !m
  // CHECK: pto.plt_b16 %{{.*}} : i32 -> !pto.mask, i32
  %tail, %left = pto.plt_b16 %n : i32 -> !pto.mask, i32
  // CHECK: %[[X:.*]] = pto.vlds %{{.*}}[%{{.*}}] {dist = "BRC_B32"} : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
  %x = pto.vlds %u[%i] {dist = "BRC_B32"} : !ub -> !v
  // CHECK: pto.vlds {{.*}} -> !pto.vreg<64xf32>, !pto.ptr<f32, ub>
  %y, %next = pto.vlds %u[%i] : !ub -> !v, !ub
  // CHECK: pto.vadd %[[X]], %{{.*}}, %[[ALL]] : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %z = pto.vadd %x, %y, %all : (!v, !v, !m) -> !v
  // CHECK: pto.vmuls %[[X]], %{{.*}} : !pto.vreg<64xf32>, f32 ->
  %w = pto.vmuls %x, %s : !v, f32 -> !v
  // CHECK: pto.vdup %{{.*}} : f32 ->
  %k = pto.vbr %s : f32 -> !v
  // CHECK: pto.vcmp %[[X]], %{{.*}}, %[[ALL]], "lt" : {{.*}} -> !pto.mask<b32>
  %less = pto.vcmps %x, %s, %all, "lt" : !v, f32, !m -> !m
  // CHECK: pto.vci %{{.*}}, "DESC" : i32 -> !pto.vreg<64xi32>
  %count = pto.vci %n {order = "DESC"} : i32 -> !pto.vreg<64xi32>
  // CHECK: pto.vcvt %[[X]] {part = "ODD", rnd = "Z", sat = "SAT"} :
  %h = pto.vcvt %x {rnd = "Z", sat = "SAT", part = "ODD"} : !v -> !pto.vreg<128xf16>
  // CHECK: pto.vsts %{{.*}}, %{{.*}}[%{{.*}}], %[[ALL]] {dist = "1PT_B32"} : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32>
  pto.vsts %z, %u[%i], %all {dist = "1PT_B32"} : !v, !ub, !m
  return
}
