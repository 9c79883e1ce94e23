// RUN: pto-opt %s --ptogpu-halve-steps | FileCheck %s

!sums = tensor<256x256xf32>
!view = !ptogpu.view<256x128xf16>

// Two steps of 128 KiB do not fit. The last trip's second half runs even beyond the bound.
// CHECK-LABEL: @halved
// CHECK: %[[END:.*]] = arith.muli %{{.*}}, %c2
// CHECK: scf.for %[[TRIP:.*]] = %c0{{.*}} to %[[END]] step %c1
// CHECK-COUNT-2: ptogpu.copy {{.*}} !ptogpu.view<256x64xf16>
// CHECK: ptogpu.mma {{.*}} depth %c64{{.*}} tensor<256x64xf16>, tensor<64x256xf16>
func.func @halved(%p: !llvm.ptr<1>, %size: i32) -> !sums attributes {ptogpu.waves = 8} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %n = arith.index_cast %size : i32 to index
  %sum = scf.for %k = %c0 to %n step %c128 iter_args(%acc = %start) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c256, %c128] : !llvm.ptr<1>
    %x = ptogpu.alloc 65536 staging
    %y = ptogpu.alloc 65536 staging
    %u = ptogpu.view %x[%c0] : !view
    %v = ptogpu.view %y[%c0] : !view
    ptogpu.copy %w, %u below [%c256, %c128] : !view
    ptogpu.copy %w, %v below [%c256, %c128] : !view
    %a = ptogpu.read %u[%c0, %c0] below [%c256, %c128] : !view -> tensor<256x128xf16>
    %t = ptogpu.read %v[%c0, %c0] below [%c256, %c128] : !view -> tensor<256x128xf16>
    %b = ptogpu.transpose %t : tensor<256x128xf16> -> tensor<128x256xf16>
    %next = ptogpu.mma %a, %b, %acc depth %c128 : tensor<256x128xf16>, tensor<128x256xf16> -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}

// The windows overlap, so their halves do not follow each other.
// CHECK-LABEL: @overlapping
// CHECK: ptogpu.mma {{.*}} depth %c128 :
func.func @overlapping(%p: !llvm.ptr<1>, %size: i32) -> !sums attributes {ptogpu.waves = 8} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %n = arith.index_cast %size : i32 to index
  %sum = scf.for %k = %c0 to %n step %c1 iter_args(%acc = %start) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c256, %c128] : !llvm.ptr<1>
    %x = ptogpu.alloc 65536 staging
    %y = ptogpu.alloc 65536 staging
    %u = ptogpu.view %x[%c0] : !view
    %v = ptogpu.view %y[%c0] : !view
    ptogpu.copy %w, %u below [%c256, %c128] : !view
    ptogpu.copy %w, %v below [%c256, %c128] : !view
    %a = ptogpu.read %u[%c0, %c0] below [%c256, %c128] : !view -> tensor<256x128xf16>
    %t = ptogpu.read %v[%c0, %c0] below [%c256, %c128] : !view -> tensor<256x128xf16>
    %b = ptogpu.transpose %t : tensor<256x128xf16> -> tensor<128x256xf16>
    %next = ptogpu.mma %a, %b, %acc depth %c128 : tensor<256x128xf16>, tensor<128x256xf16> -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}

// Both halves of a step load its scales.
// CHECK-LABEL: @scaled_bytes
// CHECK: scf.for %[[TRIP:.*]] = %c0
// CHECK: arith.{{divui|shrui}} %[[TRIP]]
// CHECK: %[[SCALES:.*]] = ptogpu.load {{.*}} : tensor<256x1xf16>
// CHECK: arith.sitofp {{.*}} : tensor<256x64xi8> to tensor<256x64xf16>
// CHECK: ptogpu.broadcast %[[SCALES]] : tensor<256x1xf16> -> tensor<256x64xf16>
// CHECK: ptogpu.mma {{.*}} depth %c64
func.func @scaled_bytes(%p: !llvm.ptr<1>, %size: i32) -> !sums attributes {ptogpu.waves = 8} {
  %start = arith.constant dense<0.0> : !sums
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %n = arith.index_cast %size : i32 to index
  %sum = scf.for %k = %c0 to %n step %c128 iter_args(%acc = %start) -> !sums {
    %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c256, %c128] : !llvm.ptr<1>
    %x = ptogpu.alloc 65536 staging
    %y = ptogpu.alloc 32768 staging
    %u = ptogpu.view %x[%c0] : !view
    %v = ptogpu.view %y[%c0] : !ptogpu.view<256x128xi8>
    ptogpu.copy %w, %u below [%c256, %c128] : !view
    ptogpu.copy %w, %v below [%c256, %c128] : !ptogpu.view<256x128xi8>
    %a = ptogpu.read %u[%c0, %c0] below [%c256, %c128] : !view -> tensor<256x128xf16>
    %bytes = ptogpu.read %v[%c0, %c0] below [%c256, %c128] : !ptogpu.view<256x128xi8> -> tensor<256x128xi8>
    %wide = arith.sitofp %bytes : tensor<256x128xi8> to tensor<256x128xf16>
    %column = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %k] extent [%c256, %c1] : !llvm.ptr<1>
    %scales = ptogpu.load %column : tensor<256x1xf16>
    %all = ptogpu.broadcast %scales : tensor<256x1xf16> -> tensor<256x128xf16>
    %t = arith.mulf %wide, %all : tensor<256x128xf16>
    %b = ptogpu.transpose %t : tensor<256x128xf16> -> tensor<128x256xf16>
    %next = ptogpu.mma %a, %b, %acc depth %c128 : tensor<256x128xf16>, tensor<128x256xf16> -> !sums
    scf.yield %next : !sums
  }
  return %sum : !sums
}
