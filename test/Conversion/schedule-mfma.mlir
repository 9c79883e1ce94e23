// RUN: pto-opt %s --ptogpu-schedule-mfma | FileCheck %s

!factor = vector<8xf16>
!sums = vector<4xf32>
!lds = !llvm.ptr<3>

// The last MFMA waits for the next trip's barrier, and runs once more after a loop that had a trip.
// CHECK-LABEL: @steady_loop
// CHECK: scf.if
// CHECK: scf.for
// CHECK: rocdl.s.barrier
// CHECK-NOT: llvm.load
// CHECK: rocdl.mfma
// Each read is waited for before its first use.
// CHECK: %[[A:.*]] = llvm.load
// CHECK: rocdl.s.waitcnt
// CHECK: rocdl.mfma{{.*}} %[[A]], %[[A]]
// CHECK-COUNT-2: rocdl.mfma
// CHECK-NOT: rocdl.mfma
// CHECK: } {ptogpu.steady}
// CHECK: rocdl.mfma
// CHECK: } else {
func.func @steady_loop(%p: !lds, %q: !lds, %n: i32, %zeros: !sums) -> (!sums, !sums, !sums, !sums)
    attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end:4 = scf.for %i = %c0 to %n step %c1
      iter_args(%w = %zeros, %x = %zeros, %y = %zeros, %z = %zeros) -> (!sums, !sums, !sums, !sums) : i32 {
    rocdl.s.waitcnt 0
    rocdl.s.barrier
    %a = llvm.load %p : !lds -> !factor
    %b = llvm.load %q : !lds -> !factor
    %0 = rocdl.mfma.f32.16x16x32.f16 %a, %a, %w, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
    %1 = rocdl.mfma.f32.16x16x32.f16 %a, %b, %x, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
    %2 = rocdl.mfma.f32.16x16x32.f16 %b, %a, %y, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
    %3 = rocdl.mfma.f32.16x16x32.f16 %b, %b, %z, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
    scf.yield %0, %1, %2, %3 : !sums, !sums, !sums, !sums
  } {ptogpu.steady}
  return %end#0, %end#1, %end#2, %end#3 : !sums, !sums, !sums, !sums
}

// A result is used a few MFMAs after its own, and a load for a later trip does not hold them up.
// CHECK-LABEL: @arithmetic_runs_under_mfmas
// CHECK: %[[FIRST:.*]] = rocdl.mfma
// CHECK: rocdl.raw.ptr.buffer.load %
// CHECK: arith.mulf %[[FIRST]]
// CHECK: rocdl.mfma
// CHECK: arith.mulf
func.func @arithmetic_runs_under_mfmas(%a: !factor, %zeros: vector<16xf32>, %array: !llvm.ptr<8>, %p: !lds)
    -> (vector<16xf32>, vector<16xf32>, i32) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i32
  rocdl.raw.ptr.buffer.load.lds %array, %p, %c4, %c0, %c0, %c0, %c0
  %next = rocdl.raw.ptr.buffer.load %array, %c0, %c0, %c0 : i32
  %0 = rocdl.mfma.f32.32x32x16.f16 %a, %a, %zeros, %c0, %c0, %c0
      : (!factor, !factor, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
  %1 = rocdl.mfma.f32.32x32x16.f16 %a, %a, %zeros, %c0, %c0, %c0
      : (!factor, !factor, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
  %2 = rocdl.mfma.f32.32x32x16.f16 %a, %a, %1, %c0, %c0, %c0
      : (!factor, !factor, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
  %3 = rocdl.mfma.f32.32x32x16.f16 %a, %a, %2, %c0, %c0, %c0
      : (!factor, !factor, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
  %x = arith.mulf %0, %0 : vector<16xf32>
  %4 = rocdl.mfma.f32.32x32x16.f16 %a, %a, %3, %c0, %c0, %c0
      : (!factor, !factor, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
  %y = arith.mulf %4, %4 : vector<16xf32>
  return %x, %y, %next : vector<16xf32>, vector<16xf32>, i32
}

// A scalar load for a later trip would make each wait for a read wait for it too.
// CHECK-LABEL: @scalar_load_follows_the_reads
// CHECK-COUNT-2: llvm.load {{.*}} !llvm.ptr<3>
// CHECK: rocdl.s.waitcnt
// CHECK: llvm.load {{.*}} !llvm.ptr<4>
// CHECK-NOT: rocdl.s.waitcnt
// CHECK: rocdl.mfma
func.func @scalar_load_follows_the_reads(%p: !lds, %q: !lds, %table: !llvm.ptr<4>, %zeros: !sums) -> (!sums, i32)
    attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : i32
  %next = llvm.load %table : !llvm.ptr<4> -> i32
  %a = llvm.load %p : !lds -> !factor
  %b = llvm.load %q : !lds -> !factor
  %0 = rocdl.mfma.f32.16x16x32.f16 %a, %b, %zeros, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
  %1 = rocdl.mfma.f32.16x16x32.f16 %b, %a, %0, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
  return %1, %next : !sums, i32
}

// What a loop holds at its end waits for the last trip's barrier, unless a rare trip comes first.
// CHECK-LABEL: @last_trip
// CHECK: } {ptogpu.steady}
// CHECK-NEXT: scf.yield
// CHECK: llvm.mlir.zero
// CHECK: llvm.intr.expect
// CHECK-NEXT: %[[HELD:.*]]:3 = scf.if
// CHECK: rocdl.mfma
// CHECK-NEXT: scf.for
// CHECK: } {ptogpu.rare}
// CHECK: llvm.mlir.zero
// CHECK: rocdl.s.barrier
// CHECK-NOT: llvm.load
// CHECK: rocdl.mfma{{.*}} %[[HELD]]#2, %[[HELD]]#2, %[[HELD]]#1
// CHECK: llvm.load
func.func @last_trip(%p: !lds, %n: i32, %m: i32, %zeros: !sums) -> (!sums, !sums) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %most:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %zeros, %y = %zeros) -> (!sums, !sums) : i32 {
    rocdl.s.waitcnt 0
    rocdl.s.barrier
    %a = llvm.load %p : !lds -> !factor
    %0 = rocdl.mfma.f32.16x16x32.f16 %a, %a, %x, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
    %1 = rocdl.mfma.f32.16x16x32.f16 %a, %a, %y, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
    scf.yield %0, %1 : !sums, !sums
  } {ptogpu.steady}
  %rest:2 = scf.for %i = %n to %m step %c1 iter_args(%x = %most#0, %y = %most#1) -> (!sums, !sums) : i32 {
    scf.yield %y, %x : !sums, !sums
  } {ptogpu.rare}
  rocdl.s.waitcnt 0
  rocdl.s.barrier
  %a = llvm.load %p : !lds -> !factor
  %0 = rocdl.mfma.f32.16x16x32.f16 %a, %a, %rest#0, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
  %1 = rocdl.mfma.f32.16x16x32.f16 %a, %a, %rest#1, %c0, %c0, %c0 : (!factor, !factor, !sums, i32, i32, i32) -> !sums
  return %0, %1 : !sums, !sums
}
