// RUN: pto-opt %s --ptogpu-normalize-loops --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @narrow_counter
// CHECK: %[[END:.*]] = arith.index_castui %arg0 : i8 to index
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %[[END]] step %{{.*}} {
// CHECK-NEXT: %[[NARROW:.*]] = arith.index_cast %[[I]] : index to i8
// CHECK-NEXT: "toy.use"(%[[NARROW]])
func.func @narrow_counter(%n: i8) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : i8
  %c100 = arith.constant 100 : i8
  scf.for unsigned %i = %c0 to %n step %c100 : i8 {
    "toy.use"(%i) : (i8) -> ()
  }
  return
}

// CHECK-LABEL: @unsigned_counters
// CHECK: %[[END:.*]] = arith.minui %arg0
// CHECK: scf.for %{{.*}} = %c0 to %[[END]]
// CHECK: scf.for unsigned
func.func @unsigned_counters(%n: index, %anywhere: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  scf.for unsigned %i = %c0 to %n step %c64 {
    "toy.use"(%i) : (index) -> ()
  }
  scf.for unsigned %i = %anywhere to %n step %c64 {
    "toy.use"(%i) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @counted_while
// CHECK: %[[LAST:.*]] = scf.for %[[I:.*]] = %c0 to %arg0 step %c64
// CHECK: "toy.use"(%[[I]])
// CHECK: return %[[LAST]]
func.func @counted_while(%n: index) -> index attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %end = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    "toy.use"(%i) : (index) -> ()
    %next = arith.addi %i, %c64 : index
    scf.yield %next : index
  }
  return %end : index
}

// From 100 the counter wraps to -56, and the loop goes on.
// CHECK-LABEL: @while_that_may_wrap
// CHECK: scf.while
func.func @while_that_may_wrap(%n: i8) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : i8
  %c100 = arith.constant 100 : i8
  scf.while (%i = %c0) : (i8) -> i8 {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    "toy.use"(%i) : (i8) -> ()
    %next = arith.addi %i, %c100 : i8
    scf.yield %next : i8
  }
  return
}
