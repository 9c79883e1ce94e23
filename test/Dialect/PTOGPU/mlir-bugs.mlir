// Each function is miscompiled by upstream's canonicalization, and not by ours. When a BUG line
// fails after an upgrade, delete its function and its workaround in UpstreamPatterns.cpp.

// RUN: pto-opt %s --canonicalize | FileCheck %s --check-prefixes=CHECK,BUG
// RUN: pto-opt %s --loop-invariant-code-motion | FileCheck %s --check-prefix=HOISTED
// RUN: pto-opt %s --ptogpu-simplify | FileCheck %s --check-prefixes=CHECK,OURS

// CHECK-LABEL: @cast_through_a_narrow_type
// BUG-NEXT: return %arg0
// OURS-NEXT: index to i8
func.func @cast_through_a_narrow_type(%x: index) -> index attributes {ptogpu.waves = 1} {
  %narrow = arith.index_cast %x : index to i8
  %back = arith.index_cast %narrow : i8 to index
  return %back : index
}

// CHECK-LABEL: @loop_over_half_of_its_type
// BUG-NEXT: return %arg0
// OURS: scf.for
func.func @loop_over_half_of_its_type(%x: i32) -> i32 attributes {ptogpu.waves = 1} {
  %start = arith.constant -64 : i8
  %end = arith.constant 64 : i8
  %step = arith.constant 1 : i8
  %power = scf.for %i = %start to %end step %step iter_args(%y = %x) -> i32 : i8 {
    %next = arith.muli %y, %x : i32
    scf.yield %next : i32
  }
  return %power : i32
}

// The second copy of %next should be %stepped too, and becomes %none.
// CHECK-LABEL: @while_passes_one_branch_result_twice
// CHECK: } do {
// BUG: arith.addi %{{.*}}, %c1000_i32
// OURS-NOT: %c1000_i32
func.func @while_passes_one_branch_result_twice(%n: i32) -> i32 attributes {ptogpu.waves = 1} {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %none = arith.constant 1000 : i32
  %end:3 = scf.while (%i = %zero, %sum = %zero) : (i32, i32) -> (i32, i32, i32) {
    %more = arith.cmpi slt, %i, %n : i32
    %next = scf.if %more -> i32 {
      %stepped = arith.addi %i, %three : i32
      scf.yield %stepped : i32
    } else {
      scf.yield %none : i32
    }
    scf.condition(%more) %next, %next, %sum : i32, i32, i32
  } do {
  ^bb0(%position: i32, %term: i32, %sum: i32):
    %total = arith.addi %sum, %term : i32
    scf.yield %position, %total : i32, i32
  }
  return %end#2 : i32
}

// For x = 100 neither addition overflows, but x + 56 does.
// CHECK-LABEL: @joined_constants_keep_their_promise
// BUG: arith.addi %arg0, %c56_i8 overflow<nsw>
// OURS-COUNT-2: arith.addi
func.func @joined_constants_keep_their_promise(%x: i8) -> i8 attributes {ptogpu.waves = 1} {
  %down = arith.constant -100 : i8
  %once = arith.addi %x, %down overflow<nsw> : i8
  %twice = arith.addi %once, %down overflow<nsw> : i8
  return %twice : i8
}

// This one is no pattern's fault: its workaround is `hidesDivisionByZero`.
// CHECK-LABEL: @remainder_leaves_its_loop
// HOISTED-LABEL: @remainder_leaves_its_loop
// HOISTED: arith.remui
// HOISTED: scf.for
func.func @remainder_leaves_its_loop(%x: i32, %trips: i32) -> i32 attributes {ptogpu.waves = 1} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %power = scf.for %i = %zero to %trips step %one iter_args(%y = %one) -> i32 : i32 {
    %rest = arith.remui %x, %trips : i32
    %next = arith.muli %y, %rest : i32
    scf.yield %next : i32
  }
  return %power : i32
}
