// RUN: pto-opt %s --ptogpu-inline-short-rows | FileCheck %s

!row = tensor<1x1024xf32>

// CHECK-LABEL: @carried_sum
// CHECK: scf.if
// CHECK-NEXT: scf.for
// CHECK-NOT: scf.for
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK: ptogpu.store %[[SUM]]
// CHECK: } else {
// CHECK-COUNT-2: scf.for
func.func @carried_sum(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %m: index, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  %zero = arith.constant dense<0.0> : !row
  scf.for %i = %c0 to %m step %c1 {
    %sum = scf.for %j = %c0 to %n step %c1024 iter_args(%part = %zero) -> !row {
      %in = ptogpu.window %p[%c0] shape [%m, %n] strides [%n, %c1] origin [%i, %j] extent [%c1, %c1024] : !llvm.ptr<1>
      %t = ptogpu.load %in : !row
      %next = arith.addf %part, %t : !row
      scf.yield %next : !row
    }
    %out = ptogpu.window %q[%c0] shape [%m, %c1024] strides [%c1024, %c1] origin [%i, %c0] extent [%c1, %c1024] : !llvm.ptr<1>
    ptogpu.store %sum, %out : !row
  }
  return
}

// CHECK-LABEL: @rows_differ_in_length
// CHECK-NOT: scf.if
func.func @rows_differ_in_length(%p: !llvm.ptr<1>, %m: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %i step %c1024 {
      %w = ptogpu.window %p[%c0] shape [%m, %m] strides [%m, %c1] origin [%i, %j] extent [%c1, %c1024] : !llvm.ptr<1>
      %t = ptogpu.load %w : !row
      %negated = arith.negf %t : !row
      ptogpu.store %negated, %w : !row
    }
  }
  return
}
