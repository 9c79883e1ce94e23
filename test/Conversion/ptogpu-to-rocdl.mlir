// RUN: pto-opt %s --convert-ptogpu-to-rocdl --split-input-file --verify-diagnostics | FileCheck %s

#pair = #ptogpu.layout<registers = [[0, 1], [0, 2], [0, 16]],
                       lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = []>

// CHECK-LABEL: @two_accumulators_share_two_swaps_and_a_store
// CHECK-COUNT-2: rocdl.permlane16.swap
// CHECK-NOT: rocdl.permlane
// CHECK: rocdl.make.buffer.rsrc
// CHECK: rocdl.raw.ptr.buffer.store {{.*}} : vector<4xi32>
// CHECK-NOT: store
// CHECK: return
func.func @two_accumulators_share_two_swaps_and_a_store(%p: !llvm.ptr<1>, %x: vector<4xbf16>, %y: vector<4xbf16>)
    attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%c64, %c64] strides [%c64, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %t = ptogpu.wrap %x, %y : vector<4xbf16>, vector<4xbf16> -> tensor<16x32xbf16, #pair>
  ptogpu.store %t, %w swaps [4] : tensor<16x32xbf16, #pair>
  return
}

// -----

func.func @no_layout(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  // expected-error @below {{this tile has no layout; run ptogpu-assign-layouts first}}
  %t = ptogpu.load %w : tensor<64x64xf32>
  return
}
