//===- Elementary.h - C's math functions, in f64 arithmetic ---------------===//
//
// A code object links no library, so these are written out. They have no
// branches, and give C's results at zeros, infinities and NaN.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_ELEMENTARY_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_ELEMENTARY_H

#include "Real.h"

namespace mlir::ptogpu::elementary {

// These are within a few units in the last place of an f64.
Real acos(Real x);
Real acosh(Real x);
Real asin(Real x);
Real asinh(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);
Real atanh(Real x);
Real cbrt(Real x);
Real cosh(Real x);
Real exp(Real x);
Real exp2(Real x);
Real expm1(Real x);
Real log(Real x);
Real log10(Real x);
Real log1p(Real x);
Real log2(Real x);
Real sinh(Real x);
Real tanh(Real x);

// These take values that f32 holds, and are accurate enough to round to f32.
Real cos(Real x);
Real erf(Real x);
Real erfc(Real x);
Real pow(Real x, Real y);
Real sin(Real x);
Real tan(Real x);

} // namespace mlir::ptogpu::elementary

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_ELEMENTARY_H
