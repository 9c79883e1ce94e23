// What cannot be compiled gets a located message that says what to change.

// DEFINE: %{compile} = not pto-compile %s -o %t.hsaco
// DEFINE: %{check} = 2>&1 | FileCheck %s

!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x?xf32>

func.func private @window(%p: !pto.ptr<f32>, %n: index) -> !window {
  %c1 = arith.constant 1 : index
  %v = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %c1] : !view
  %w = pto.partition_view %v, offsets = [%c1, %c1], sizes = [%n, %n] : !view -> !window
  return %w : !window
}

!left = !pto.tile_buf<left, 512x16xf32>
!right = !pto.tile_buf<right, 16x512xf32>
!acc = !pto.tile_buf<acc, 512x512xf32>

// RUN: %{compile} --kernel=huge_accumulator %{check} --check-prefix=REGISTERS
func.func @huge_accumulator(%p: !pto.ptr<f32>, %n: index) {
  %w = func.call @window(%p, %n) : (!pto.ptr<f32>, index) -> !window
  %a = pto.alloc_tile : !left
  %b = pto.alloc_tile : !right
  %c = pto.alloc_tile : !acc
  pto.tload ins(%w : !window) outs(%a : !left)
  pto.tload ins(%w : !window) outs(%b : !right)
  // REGISTERS: errors.mlir:[[@LINE+1]]:{{.*}} error: a 512x512 accumulator {{.*}}does not fit in the registers
  pto.tmatmul ins(%a, %b : !left, !right) outs(%c : !acc)
  pto.tstore ins(%c : !acc) outs(%w : !window)
  return
}

!panel = !pto.tile_buf<mat, 256x256xf32>
!slice = !pto.tile_buf<left, 16x16xf32>
!square = !pto.tile_buf<right, 16x16xf32>
!sums = !pto.tile_buf<acc, 16x16xf32>

// The panel cannot be read from GM when it is needed, since the loop overwrites that GM.
// RUN: %{compile} --kernel=huge_panel %{check} --check-prefix=LDS
// LDS: errors.mlir:[[@LINE+1]]:{{.*}} error: 'huge_panel' needs {{[0-9]+}} bytes of LDS, but gfx950 has 163840
func.func @huge_panel(%p: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c256 = arith.constant 256 : index
  %w = func.call @window(%p, %n) : (!pto.ptr<f32>, index) -> !window
  // LDS: errors.mlir:[[@LINE+1]]:{{.*}} note: {{.*}}262144 bytes
  %panel = pto.alloc_tile : !panel
  %a = pto.alloc_tile : !slice
  %b = pto.alloc_tile : !square
  %c = pto.alloc_tile : !sums
  pto.tload ins(%w : !window) outs(%panel : !panel)
  scf.for %i = %c0 to %c256 step %c16 {
    pto.textract ins(%panel, %i, %i : !panel, index, index) outs(%a : !slice)
    pto.textract ins(%panel, %c0, %i : !panel, index, index) outs(%b : !square)
    pto.tmatmul ins(%a, %b : !slice, !square) outs(%c : !sums)
    pto.tstore ins(%c : !sums) outs(%w : !window)
  }
  return
}

// RUN: not pto-compile %examples/mxfp4_gemm.mlir --chip=gfx942 -o %t.hsaco %{check} --check-prefix=MX
// MX: mxfp4_gemm.mlir:{{[0-9]+}}:{{.*}} error: gfx942 has no block-scaled (MX) matrix instruction; compile for gfx950

!ocp_left = !pto.tile_buf<left, 16x32xf8E4M3FN>
!ocp_right = !pto.tile_buf<right, 32x16xf8E4M3FN>

// RUN: %{compile} --kernel=ocp_floats --chip=gfx942 %{check} --check-prefix=OCP
func.func @ocp_floats(%p: !pto.ptr<f32>, %n: index) {
  %w = func.call @window(%p, %n) : (!pto.ptr<f32>, index) -> !window
  %a = pto.alloc_tile : !ocp_left
  %b = pto.alloc_tile : !ocp_right
  %c = pto.alloc_tile : !sums
  // OCP: errors.mlir:[[@LINE+1]]:{{.*}} error: gfx942 {{.*}}FNUZ
  pto.tmatmul ins(%a, %b : !ocp_left, !ocp_right) outs(%c : !sums)
  pto.tstore ins(%c : !sums) outs(%w : !window)
  return
}

// RUN: %{compile} --kernel=cross_core %{check} --check-prefix=CROSS
func.func @cross_core() {
  // CROSS: errors.mlir:[[@LINE+1]]:{{.*}} error: 'pto.talloc_to_aic' op belongs to a queue whose slots are views of GM, and only queues of tiles are supported
  %slot = pto.talloc_to_aic {split = 0} -> !pto.tensor_view<?x?xf32>
  return
}

// RUN: %{compile} --kernel=tile_argument %{check} --check-prefix=ARGUMENT
// ARGUMENT: errors.mlir:[[@LINE+1]]:{{.*}} error: argument 0 of kernel 'tile_argument' {{.*}} a launch passes only scalars and pointers to GM
func.func @tile_argument(%t: !sums) {
  return
}

// RUN: not pto-run %examples/softmax.mlir --arg=zeros:8xf16 --arg=zeros:8xf32 --arg=1 --arg=8 %{check} --check-prefix=ARRAY
// ARRAY: softmax.mlir:{{[0-9]+}}:{{.*}} error: argument 0 (--arg=zeros:8xf16): {{.*}}f32
