// DEFINE: %{convert} = pto-opt %s --split-input-file
// RUN: %{convert} --convert-pto-to-ptogpu --verify-diagnostics | FileCheck %s
// RUN: %{convert} --convert-pto-to-ptogpu="waves=2 mfma=16" | FileCheck %s --check-prefix=OPTIONS

!left = !pto.tile_buf<left, 32x32xf16>
!right = !pto.tile_buf<right, 32x32xf16>
!acc = !pto.tile_buf<acc, 32x32xf32>

// CHECK: ptogpu.waves = 8
// CHECK: ptogpu.mma {{.*}}size = 32
// OPTIONS: ptogpu.waves = 2
// OPTIONS-NOT: size = 32
func.func @options_override_attributes() attributes {pto.waves = 8, pto.mfma = 32 : i32} {
  %a = pto.alloc_tile : !left
  %b = pto.alloc_tile : !right
  %c = pto.alloc_tile : !acc
  pto.tmatmul ins(%a, %b : !left, !right) outs(%c : !acc)
  return
}

// -----

// expected-error @below {{pto.waves must be 1, 2, 4, 8 or 16, but is 3}}
func.func @three_waves() attributes {pto.waves = 3} {
  return
}

// -----

// expected-error @below {{pto.mfma must be 16 or 32, but is "32x32"}}
func.func @size_is_a_number() attributes {pto.mfma = "32x32"} {
  return
}
