// RUN: pto-opt %s --ptogpu-widen-indices --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @all_of_i64
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %arg0, %arg1 : index
// CHECK-NEXT: return %[[SUM]]
func.func @all_of_i64(%x: index, %y: index) -> index attributes {ptogpu.waves = 1} {
  %a = arith.index_cast %x : index to i64
  %b = arith.index_cast %y : index to i64
  %sum = arith.addi %a, %b : i64
  %result = arith.index_cast %sum : i64 to index
  return %result : index
}

// CHECK-LABEL: @what_may_overflow_or_divides_by_a_variable
// CHECK: arith.addi %arg0, %arg1 : i32
// CHECK-NEXT: arith.divsi %arg0, %arg1 : i32
func.func @what_may_overflow_or_divides_by_a_variable(%x: i32, %y: i32) -> (i32, i32)
    attributes {ptogpu.waves = 1} {
  %sum = arith.addi %x, %y : i32
  %quotient = arith.divsi %x, %y : i32
  return %sum, %quotient : i32, i32
}

// CHECK-LABEL: @what_is_left_of_a_bound
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %[[END:.*]] step
// CHECK: %[[LEFT:.*]] = arith.subi %[[END]], %[[I]] : index
// CHECK: arith.minsi %[[LEFT]], %{{.*}} : index
// CHECK: arith.subi %arg1, %{{.*}} : i32
// CHECK: arith.minui
func.func @what_is_left_of_a_bound(%n: i32, %other: i32) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %most = arith.constant 64 : i32
  %end = arith.index_cast %n : i32 to index
  scf.for %i = %c0 to %end step %c64 {
    %done = arith.index_cast %i : index to i32
    %left = arith.subi %n, %done : i32
    %size = arith.minui %left, %most : i32
    %unknown = arith.subi %other, %done : i32
    %clamped = arith.minui %unknown, %most : i32
    "toy.use"(%size, %clamped) : (i32, i32) -> ()
  }
  return
}
