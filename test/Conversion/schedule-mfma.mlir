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
