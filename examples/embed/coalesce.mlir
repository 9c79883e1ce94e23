// What another compiler might generate: one wave multiplies A[16, k] by B[32, k]^T in bf16 with
// its own MFMA loop, and hands only the store of C[m, n] to ptogpu.

// With B as the first MFMA operand, lane l holds row l % 16 and four columns from 4 * (l / 16).
// The second accumulator is 16 columns to the right.
#layout = #ptogpu.layout<registers = [[0, 1], [0, 2], [0, 16]],
                         lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = []>
!operand = vector<8xbf16>
!acc = vector<4xf32>

module attributes {ptogpu.chip = "gfx950"} {
  gpu.module @kernels {
    gpu.func @gemm(%a: !llvm.ptr<1>, %b: !llvm.ptr<1>, %c: !llvm.ptr<1>, %m: index, %n: index,
                   %k: index, %ldc: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %c16 = arith.constant 16 : index
      %c32 = arith.constant 32 : index
      %plain = arith.constant 0 : i32
      %zero = arith.constant dense<0.0> : !acc
      %lane = gpu.thread_id x
      %row = arith.remui %lane, %c16 : index
      %group = arith.divui %lane, %c16 : index
      %row_start = arith.muli %row, %k : index
      %column = arith.muli %group, %c8 : index
      %start = arith.addi %row_start, %column : index
      %half = arith.muli %c16, %k : index

      %left, %right = scf.for %step = %c0 to %k step %c32
          iter_args(%x = %zero, %y = %zero) -> (!acc, !acc) {
        %near = arith.addi %start, %step : index
        %far = arith.addi %near, %half : index
        %near64 = arith.index_cast %near : index to i64
        %far64 = arith.index_cast %far : index to i64
        %a_at = llvm.getelementptr %a[%near64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, bf16
        %b0_at = llvm.getelementptr %b[%near64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, bf16
        %b1_at = llvm.getelementptr %b[%far64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, bf16
        %as = llvm.load %a_at : !llvm.ptr<1> -> !operand
        %b0 = llvm.load %b0_at : !llvm.ptr<1> -> !operand
        %b1 = llvm.load %b1_at : !llvm.ptr<1> -> !operand
        %next_x = rocdl.mfma.f32.16x16x32.bf16 %b0, %as, %x, %plain, %plain, %plain
            : (!operand, !operand, !acc, i32, i32, i32) -> !acc
        %next_y = rocdl.mfma.f32.16x16x32.bf16 %b1, %as, %y, %plain, %plain, %plain
            : (!operand, !operand, !acc, i32, i32, i32) -> !acc
        scf.yield %next_x, %next_y : !acc, !acc
      }

      %tile = ptogpu.wrap %left, %right : !acc, !acc -> tensor<16x32xf32, #layout>
      %result = arith.truncf %tile : tensor<16x32xf32, #layout> to tensor<16x32xbf16, #layout>
      %window = ptogpu.window %c[%c0] shape [%m, %n] strides [%ldc, %c1]
          origin [%c0, %c0] extent [%c16, %c32] : !llvm.ptr<1>
      ptogpu.store %result, %window : tensor<16x32xbf16, #layout>
      gpu.return
    }
  }
}
