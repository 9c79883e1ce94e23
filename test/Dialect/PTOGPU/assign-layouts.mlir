// RUN: pto-opt %s --ptogpu-assign-layouts --split-input-file --verify-diagnostics | FileCheck %s

// A lane holds 16 adjacent bytes of the narrowest type in the chain.
// CHECK: #[[ROWS:.*]] = #ptogpu.layout<registers = {{\[}}[0, 1], [0, 2], [0, 4], [32, 0]], lanes = {{\[}}[0, 8], [0, 16], [0, 32],
// CHECK-LABEL: @elementwise_chain
// CHECK: ptogpu.load {{.*}} : tensor<64x64xf32, #[[ROWS]]>
// CHECK-NOT: convert_layout
// CHECK: ptogpu.store {{.*}} : tensor<64x64xf16, #[[ROWS]]>
func.func @elementwise_chain(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %wide = ptogpu.load %w : tensor<64x64xf32>
  %narrow = arith.truncf %wide : tensor<64x64xf32> to tensor<64x64xf16>
  ptogpu.store %narrow, %w : tensor<64x64xf16>
  return
}

// -----

// CHECK-LABEL: @epilogue_takes_the_accumulators_layout
// CHECK: ptogpu.mma {{.*}} -> tensor<64x64xf32, #[[ACC:.*]]>
// CHECK-NEXT: ptogpu.load {{.*}} : tensor<64x64xf32, #[[ACC]]>
// CHECK-NEXT: arith.addf
// CHECK-NEXT: ptogpu.store {{.*}} : tensor<64x64xf32, #[[ACC]]>
func.func @epilogue_takes_the_accumulators_layout(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %a = ptogpu.undefined : tensor<64x64xf16>
  %c = ptogpu.undefined : tensor<64x64xf32>
  %d = ptogpu.mma %a, %a, %c depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  %residual = ptogpu.load %w : tensor<64x64xf32>
  %sum = arith.addf %d, %residual : tensor<64x64xf32>
  ptogpu.store %sum, %w : tensor<64x64xf32>
  return
}

// -----

func.func @too_large_for_one_wave(%k: index) attributes {ptogpu.waves = 1} {
  %a = ptogpu.undefined : tensor<256x256xf16>
  %c = ptogpu.undefined : tensor<256x256xf32>
  // expected-error @below {{a 256x256 accumulator does not fit in the registers of 1 wave}}
  // expected-note @below {{use a smaller tile, or more waves with --waves}}
  %d = ptogpu.mma %a, %a, %c depth %k : tensor<256x256xf16>, tensor<256x256xf16> -> tensor<256x256xf32>
  return
}
