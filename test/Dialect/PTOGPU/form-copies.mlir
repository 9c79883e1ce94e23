// RUN: pto-opt %s --ptogpu-form-copies | FileCheck %s

!tile = tensor<64x64xf16>
!view = !ptogpu.view<64x64xf16>

// CHECK-LABEL: @load_and_write_join
// CHECK-NOT: ptogpu.load
// CHECK: ptogpu.copy
// CHECK-NOT: ptogpu.write
func.func @load_and_write_join(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 8192 staging
  %v = ptogpu.view %buffer[%c0] : !view
  %loaded = ptogpu.load %in : !tile
  ptogpu.write %loaded, %v[%c0, %c0] below [%c64, %c64] : !tile, !view
  %read = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
  ptogpu.store %read, %out : !tile
  return
}

// CHECK-LABEL: @not_across_a_store
// CHECK-NOT: ptogpu.copy
// CHECK: ptogpu.write
func.func @not_across_a_store(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 8192 staging
  %v = ptogpu.view %buffer[%c0] : !view
  %loaded = ptogpu.load %in : !tile
  %junk = ptogpu.undefined : !tile
  ptogpu.store %junk, %in : !tile
  ptogpu.write %loaded, %v[%c0, %c0] below [%c64, %c64] : !tile, !view
  %read = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
  ptogpu.store %read, %out : !tile
  return
}

// CHECK-LABEL: @not_with_spaced_columns
// CHECK-NOT: ptogpu.copy
// CHECK: ptogpu.write
func.func @not_with_spaced_columns(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %n] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 8192 staging
  %v = ptogpu.view %buffer[%c0] : !view
  %loaded = ptogpu.load %in : !tile
  ptogpu.write %loaded, %v[%c0, %c0] below [%c64, %c64] : !tile, !view
  %read = ptogpu.read %v[%c0, %c0] below [%c64, %c64] : !view -> !tile
  ptogpu.store %read, %out : !tile
  return
}

// CHECK-LABEL: @padded_to_a_direct_load
// CHECK: ptogpu.alloc 256 staging
// CHECK: ptogpu.copy {{.*}} : !ptogpu.view<32x8xi8>
// CHECK: ptogpu.read {{.*}} : !ptogpu.view<32x8xi8> -> tensor<16x8xi8>
func.func @padded_to_a_direct_load(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  scf.for %k = %c0 to %n step %c8 {
    %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c16, %c8] : !llvm.ptr<1>
    %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c16, %c8] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 128 staging
    %v = ptogpu.view %buffer[%c0] : !ptogpu.view<16x8xi8>
    %loaded = ptogpu.load %in : tensor<16x8xi8>
    ptogpu.write %loaded, %v[%c0, %c0] below [%c16, %c8] : tensor<16x8xi8>, !ptogpu.view<16x8xi8>
    %read = ptogpu.read %v[%c0, %c0] below [%c16, %c8] : !ptogpu.view<16x8xi8> -> tensor<16x8xi8>
    ptogpu.store %read, %out : tensor<16x8xi8>
  }
  return
}

// A wait for a scalar load would be one for all reads. An integer may steer a branch, and stays.
// CHECK-LABEL: @factor_beside_a_product
// CHECK: scf.for
// CHECK: ptogpu.copy {{.*}} !ptogpu.view<1x64xf32>
// CHECK: ptogpu.read {{.*}} -> tensor<1x1xf32>
// CHECK: ptogpu.load {{.*}} : tensor<1x1xi32>
func.func @factor_beside_a_product(%p: !llvm.ptr<1>, %n: index)
    -> (tensor<64x64xf32>, tensor<1x1xf32>, tensor<1x1xi32>) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %start = arith.constant dense<0.0> : tensor<64x64xf32>
  %f = arith.constant dense<0.0> : tensor<1x1xf32>
  %i = arith.constant dense<0> : tensor<1x1xi32>
  %results:3 = scf.for %k = %c0 to %n step %c64 iter_args(%sums = %start, %x = %f, %y = %i)
      -> (tensor<64x64xf32>, tensor<1x1xf32>, tensor<1x1xi32>) {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c64] : !llvm.ptr<1>
    %buffer = ptogpu.alloc 8192 staging
    %view = ptogpu.view %buffer[%c0] : !ptogpu.view<64x64xf16>
    ptogpu.copy %w, %view below [%c64, %c64] : !ptogpu.view<64x64xf16>
    %one = ptogpu.window %p[%k] shape [%c1, %c1] strides [%c0, %c1] origin [%c0, %c0] extent [%c1, %c1] : !llvm.ptr<1>
    %factor = ptogpu.load %one : tensor<1x1xf32>
    %number = ptogpu.load %one : tensor<1x1xi32>
    %a = ptogpu.read %view[%c0, %c0] below [%c64, %c64] : !ptogpu.view<64x64xf16> -> tensor<64x64xf16>
    %next = ptogpu.mma %a, %a, %sums depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    scf.yield %next, %factor, %number : tensor<64x64xf32>, tensor<1x1xf32>, tensor<1x1xi32>
  }
  return %results#0, %results#1, %results#2 : tensor<64x64xf32>, tensor<1x1xf32>, tensor<1x1xi32>
}

// The bytes are copied, and each read converts its own half of them.
// CHECK-LABEL: @converted_factor
// CHECK: ptogpu.copy {{.*}} !ptogpu.view<64x128xi8>
// CHECK-NOT: ptogpu.write
// CHECK: %[[LOW:.*]] = ptogpu.read %{{.*}}[%c0{{.*}}, %c0{{.*}}] {{.*}} -> tensor<64x64xi8>
// CHECK-NEXT: arith.sitofp %[[LOW]]
// CHECK: %[[HIGH:.*]] = ptogpu.read %{{.*}}[%c0{{.*}}, %c64{{.*}}] {{.*}} -> tensor<64x64xi8>
// CHECK-NEXT: arith.sitofp %[[HIGH]]
func.func @converted_factor(%p: !llvm.ptr<1>, %n: index) -> tensor<64x64xf32>
    attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %start = arith.constant dense<0.0> : tensor<64x64xf32>
  %b = arith.constant dense<1.0> : tensor<64x64xf16>
  %sum = scf.for %k = %c0 to %n step %c128 iter_args(%sums = %start) -> tensor<64x64xf32> {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c64, %c128] : !llvm.ptr<1>
    %bytes = ptogpu.load %w : tensor<64x128xi8>
    %wide = arith.sitofp %bytes : tensor<64x128xi8> to tensor<64x128xf16>
    %buffer = ptogpu.alloc 16384 staging
    %view = ptogpu.view %buffer[%c0] : !ptogpu.view<64x128xf16>
    ptogpu.write %wide, %view[%c0, %c0] below [%c64, %c128] : tensor<64x128xf16>, !ptogpu.view<64x128xf16>
    %low = ptogpu.read %view[%c0, %c0] below [%c64, %c128] : !ptogpu.view<64x128xf16> -> tensor<64x64xf16>
    %high = ptogpu.read %view[%c0, %c64] below [%c64, %c128] : !ptogpu.view<64x128xf16> -> tensor<64x64xf16>
    %half = ptogpu.mma %low, %b, %sums depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    %next = ptogpu.mma %high, %b, %half depth %c64 : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    scf.yield %next : tensor<64x64xf32>
  }
  return %sum : tensor<64x64xf32>
}
