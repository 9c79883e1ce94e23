// RUN: pto-opt %s --ptogpu-exchange-through-lds | FileCheck %s

#rows = #ptogpu.layout<registers = [[0, 1], [1, 0]],
                       lanes = [[0, 2], [0, 4], [0, 8], [2, 0], [4, 0], [8, 0]], waves = []>
#reordered = #ptogpu.layout<registers = [[1, 0], [0, 1]],
                            lanes = [[0, 2], [0, 4], [0, 8], [2, 0], [4, 0], [8, 0]], waves = []>
#columns = #ptogpu.layout<registers = [[0, 1], [0, 2]],
                          lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = []>

// CHECK-LABEL: @only_a_change_of_owner_needs_lds
// CHECK-NEXT: %[[T:.*]] = ptogpu.undefined
// CHECK-NEXT: ptogpu.convert_layout %[[T]]
// CHECK: ptogpu.alloc 1024
// CHECK: ptogpu.write %[[T]]
// CHECK-NEXT: ptogpu.read
// CHECK-NEXT: return
func.func @only_a_change_of_owner_needs_lds() attributes {ptogpu.waves = 1} {
  %t = ptogpu.undefined : tensor<16x16xf32, #rows>
  %same = ptogpu.convert_layout %t : tensor<16x16xf32, #rows> -> tensor<16x16xf32, #reordered>
  %other = ptogpu.convert_layout %t : tensor<16x16xf32, #rows> -> tensor<16x16xf32, #columns>
  return
}

#long = #ptogpu.layout<registers = [], lanes = [[0, 1], [0, 2], [0, 4], [0, 8], [0, 16], [0, 32]],
                       waves = [[0, 64], [0, 128]]>
#single = #ptogpu.layout<registers = [], lanes = [[0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0]],
                         waves = [[0, 0], [0, 0]]>

// CHECK-LABEL: @waves_exchange_partial_sums
// CHECK: %[[PARTS:.*]] = ptogpu.reduce addf {{.*}} -> tensor<1x4xf32,
// CHECK: ptogpu.alloc 16
// CHECK: ptogpu.write %[[PARTS]]
// CHECK: %[[ALL:.*]] = ptogpu.read
// CHECK: ptogpu.reduce addf %[[ALL]] {{.*}} -> tensor<1x1xf32,
func.func @waves_exchange_partial_sums(%n: index) attributes {ptogpu.waves = 4} {
  %t = ptogpu.undefined : tensor<1x256xf32, #long>
  %sum = ptogpu.reduce addf %t along 1 count %n : tensor<1x256xf32, #long> -> tensor<1x1xf32, #single>
  return
}
