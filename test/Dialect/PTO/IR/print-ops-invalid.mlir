// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @writes_to_memory(%x: i32) {
  // expected-error @below {{has a conversion that it does not know}}
  pto.print ins("%n", %x : i32)
  return
}

// -----

func.func @reads_memory(%x: i64) {
  // expected-error @below {{has a conversion that it does not know}}
  pto.print ins("%s", %x : i64)
  return
}

// -----

func.func @width_from_an_argument(%x: i32) {
  // expected-error @below {{has a conversion that it does not know}}
  pto.print ins("%*d", %x : i32)
  return
}

// -----

func.func @numbered_argument(%x: i32) {
  // expected-error @below {{has a conversion that it does not know}}
  pto.print ins("%2$d", %x : i32)
  return
}

// -----

func.func @endless_padding(%x: i32) {
  // expected-error @below {{has a conversion that it does not know}}
  pto.print ins("%2000000000d", %x : i32)
  return
}

// -----

func.func @cut_short(%x: i32) {
  // expected-error @below {{has a conversion that it does not know}}
  pto.print ins("50%", %x : i32)
  return
}

// -----

func.func @two_conversions(%x: i32) {
  // expected-error @below {{prints one value, but its format has several}}
  pto.print ins("%d %d", %x : i32)
  return
}

// -----

func.func @float_as_integer(%x: f32) {
  // expected-error @below {{cannot print 'f32' with %d; use %f or %g}}
  pto.print ins("%d", %x : f32)
  return
}

// -----

func.func @too_wide(%x: i128) {
  // expected-error @below {{cannot print a scalar of type 'i128'}}
  pto.print ins("%d", %x : i128)
  return
}
