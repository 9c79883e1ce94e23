// C = A x B^T for 16 x 32 results in each wave, as a compiler with its own MFMA loop emits it. A lane
// holds four rows of one column, so each of its stores moves two bytes.

!a = memref<64x32xf16, #gpu.address_space<global>>
!b = memref<32x32xf16, #gpu.address_space<global>>
!c = memref<64x32xf16, #gpu.address_space<global>>
#across = affine_map<()[lane, first] -> (first + lane mod 16)>
#along = affine_map<()[lane, first, step] -> (first + lane floordiv 16 * step)>

gpu.module @kernels [#rocdl.target<chip = "gfx950">] {
  gpu.func @gemm(%a: !a, %b: !b, %c: !c) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %zero = arith.constant dense<0.0> : vector<4xf32>
    %lane = gpu.thread_id x
    %block = gpu.block_id x
    %top = arith.muli %block, %c16 : index
    %i = affine.apply #across()[%lane, %top]
    %j0 = affine.apply #across()[%lane, %c0]
    %j1 = affine.apply #across()[%lane, %c16]
    %k = affine.apply #along()[%lane, %c0, %c8]

    %x = vector.load %a[%i, %k] : !a, vector<8xf16>
    %y0 = vector.load %b[%j0, %k] : !b, vector<8xf16>
    %y1 = vector.load %b[%j1, %k] : !b, vector<8xf16>
    %p0 = amdgpu.mfma 16x16x32 %x * %y0 + %zero blgp = none
        : vector<8xf16>, vector<8xf16>, vector<4xf32>
    %p1 = amdgpu.mfma 16x16x32 %x * %y1 + %zero blgp = none
        : vector<8xf16>, vector<8xf16>, vector<4xf32>

    %h0 = arith.truncf %p0 : vector<4xf32> to vector<4xf16>
    %h1 = arith.truncf %p1 : vector<4xf32> to vector<4xf16>
    %column0 = vector.shape_cast %h0 : vector<4xf16> to vector<4x1xf16>
    %column1 = vector.shape_cast %h1 : vector<4xf16> to vector<4x1xf16>
    %row = affine.apply #along()[%lane, %top, %c4]
    vector.transfer_write %column0, %c[%row, %j0] {in_bounds = [true, true]} : vector<4x1xf16>, !c
    vector.transfer_write %column1, %c[%row, %j1] {in_bounds = [true, true]} : vector<4x1xf16>, !c
    gpu.return
  }
}
