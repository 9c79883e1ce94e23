// RUN: pto-opt %s --ptogpu-assign-layouts --pto-coalesce-epilogue-stores=remarks --verify-diagnostics | FileCheck %s
// RUN: pto-opt %s --ptogpu-assign-layouts --pto-coalesce-epilogue-stores=swap-lanes=false | FileCheck %s --check-prefix=EXCHANGE --implicit-check-not=swaps
// RUN: pto-opt %s --ptogpu-assign-layouts --pto-coalesce-epilogue-stores="exchange-operands=false swap-lanes=false" | not grep -E 'exchanged|swaps'

// CHECK-LABEL: @row_major
// CHECK: ptogpu.mma {{.*}} {exchanged}
// CHECK: ptogpu.store {{.*}} swaps [4] :
// EXCHANGE: ptogpu.mma {{.*}} {exchanged}
func.func @row_major(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %a = ptogpu.undefined : tensor<64x64xf16>
  %c = ptogpu.undefined : tensor<64x64xf32>
  %d = ptogpu.mma %a, %a, %c depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  %out = arith.truncf %d : tensor<64x64xf32> to tensor<64x64xbf16>
  // expected-remark @below {{stores 16 bytes a lane, after swapping lane bit 4}}
  ptogpu.store %out, %w : tensor<64x64xbf16>
  return
}

// CHECK-LABEL: @large_mfma
// CHECK: ptogpu.store {{.*}} swaps [5] :
func.func @large_mfma(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %a = ptogpu.undefined : tensor<64x64xf16>
  %c = ptogpu.undefined : tensor<64x64xf32>
  %d = ptogpu.mma %a, %a, %c depth %c64 {size = 32 : i32} : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  %out = arith.truncf %d : tensor<64x64xf32> to tensor<64x64xbf16>
  // expected-remark @below {{stores 16 bytes a lane, after swapping lane bit 5}}
  ptogpu.store %out, %w : tensor<64x64xbf16>
  return
}

// CHECK-LABEL: @bytes
// CHECK: ptogpu.store {{.*}} swaps [4, 5] :
func.func @bytes(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %a = ptogpu.undefined : tensor<64x64xf16>
  %c = ptogpu.undefined : tensor<64x64xf32>
  %d = ptogpu.mma %a, %a, %c depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  %out = arith.truncf %d : tensor<64x64xf32> to tensor<64x64xf8E4M3FN>
  // expected-remark @below {{stores 16 bytes a lane, after swapping lane bit 4 and 5}}
  ptogpu.store %out, %w : tensor<64x64xf8E4M3FN>
  return
}

// CHECK-LABEL: @gfx942_interleaves
// CHECK: ptogpu.mma {{.*}} {exchanged, interleave = 2 : i32}
// CHECK: ptogpu.store %{{[0-9]+}}, %{{[0-9]+}} :
func.func @gfx942_interleaves(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1, ptogpu.chip = "gfx942"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %a = ptogpu.undefined : tensor<64x64xf16>
  %c = ptogpu.undefined : tensor<64x64xf32>
  %d = ptogpu.mma %a, %a, %c depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  %out = arith.truncf %d : tensor<64x64xf32> to tensor<64x64xbf16>
  // expected-remark @below {{stores 16 bytes a lane}}
  ptogpu.store %out, %w : tensor<64x64xbf16>
  return
}

// CHECK-LABEL: @column_stride_2
// CHECK: ptogpu.mma {{.*}} depth %c64 :
// CHECK: ptogpu.store %{{[0-9]+}}, %{{[0-9]+}} :
func.func @column_stride_2(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c2 = arith.constant 2 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c2] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %a = ptogpu.undefined : tensor<64x64xf16>
  %c = ptogpu.undefined : tensor<64x64xf32>
  %d = ptogpu.mma %a, %a, %c depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  %out = arith.truncf %d : tensor<64x64xf32> to tensor<64x64xbf16>
  // expected-remark @below {{stores 2 bytes a lane: neither stride of the view is the constant 1}}
  ptogpu.store %out, %w : tensor<64x64xbf16>
  return
}

// CHECK-LABEL: @unknown_column_stride
// CHECK: ptogpu.store %{{[0-9]+}}, %{{[0-9]+}} :
func.func @unknown_column_stride(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %n] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %a = ptogpu.undefined : tensor<64x64xf16>
  %c = ptogpu.undefined : tensor<64x64xf32>
  %d = ptogpu.mma %a, %a, %c depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  %out = arith.truncf %d : tensor<64x64xf32> to tensor<64x64xbf16>
  // expected-remark @below {{stores 2 bytes a lane: neither stride of the view is the constant 1}}
  ptogpu.store %out, %w : tensor<64x64xbf16>
  return
}

// Lane bit 0 steps to the next columns, and no instruction swaps that bit.
#spread = #ptogpu.layout<registers = [[0, 1], [0, 2]],
                         lanes = [[0, 4], [0, 8], [1, 0], [2, 0], [4, 0], [8, 0]], waves = []>
// CHECK-LABEL: @neighbour_out_of_reach
// CHECK: ptogpu.store %{{[0-9]+}}, %{{[0-9]+}} :
func.func @neighbour_out_of_reach(%p: !llvm.ptr<1>, %n: index, %x: vector<4xbf16>) attributes {ptogpu.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %t = ptogpu.wrap %x : vector<4xbf16> -> tensor<16x16xbf16, #spread>
  // expected-remark @below {{stores 8 bytes a lane: the next element in memory is in a lane that no swap reaches}}
  ptogpu.store %t, %w : tensor<16x16xbf16, #spread>
  return
}
