// RUN: pto-opt %s --ptogpu-narrow-tiles | FileCheck %s

!row = tensor<1x16384xf32>

// CHECK-LABEL: @valid_columns
// CHECK: arith.cmpi sle, %{{.*}}, %c1024
// CHECK: scf.if
// CHECK: arith.constant dense<1.0{{.*}}> : tensor<1x1024xf32>
// CHECK: ptogpu.store {{.*}} : tensor<1x1024xf32>
// CHECK: } else {
// CHECK: arith.cmpi sle, %{{.*}}, %c4096
// CHECK: ptogpu.store {{.*}} : tensor<1x4096xf32>
// CHECK: } else {
// CHECK: ptogpu.store {{.*}} : tensor<1x16384xf32>
func.func @valid_columns(%p: !llvm.ptr<1>, %n: index, %total: index) attributes {ptogpu.waves = 8} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : !row
  %block = gpu.block_id x
  %start = arith.muli %block, %n : index
  %w = ptogpu.window %p[%c0] shape [%c1, %total] strides [%c0, %c1] origin [%c0, %start] extent [%c1, %n] : !llvm.ptr<1>
  %t = ptogpu.load %w : !row
  %sum = arith.addf %t, %ones : !row
  ptogpu.store %sum, %w : !row
  return
}

// The sum takes all columns, however few are stored.
// CHECK-LABEL: @whole_reduction
// CHECK-NOT: scf.if
func.func @whole_reduction(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 8} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = arith.constant 16384 : index
  %in = ptogpu.window %p[%c0] shape [%c1, %all] strides [%c0, %c1] origin [%c0, %c0] extent [%c1, %all] : !llvm.ptr<1>
  %out = ptogpu.window %p[%c0] shape [%c1, %n] strides [%c0, %c1] origin [%c0, %c0] extent [%c1, %n] : !llvm.ptr<1>
  %t = ptogpu.load %in : !row
  %sum = ptogpu.reduce addf %t along 1 count %all : !row -> tensor<1x1xf32>
  %spread = ptogpu.broadcast %sum : tensor<1x1xf32> -> !row
  ptogpu.store %spread, %out : !row
  return
}

// A row that blocks share is long.
// CHECK-LABEL: @shared_row
// CHECK-NOT: scf.if
func.func @shared_row(%p: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 8} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = arith.constant 16384 : index
  %ones = arith.constant dense<1.0> : !row
  %block = gpu.block_id x
  %start = arith.muli %block, %all : index
  %w = ptogpu.window %p[%c0] shape [%c1, %n] strides [%c0, %c1] origin [%c0, %start] extent [%c1, %all] : !llvm.ptr<1>
  ptogpu.store %ones, %w : !row
  return
}
