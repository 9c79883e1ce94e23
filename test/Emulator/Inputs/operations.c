//===- operations.c - One list of operations, for the host and the GPU ----===//
//
// Each operation of operations.def maps three 64-bit words to one. The GPU runs
// them on values that differ between lanes, and again on uniform values, which
// selects scalar instructions.
//
//===----------------------------------------------------------------------===//

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

#define VECTOR(T, N) typedef T T##x##N __attribute__((ext_vector_type(N)))
VECTOR(i8, 4);
VECTOR(u8, 4);
VECTOR(i16, 2);
VECTOR(u16, 2);
VECTOR(f16, 2);
VECTOR(f32, 2);
VECTOR(u32, 16);

#define INLINE static inline __attribute__((always_inline))

/// The low bytes of `value`, as a `T`.
#define AS(T, value)                                                           \
  ({                                                                           \
    __auto_type from = (value);                                                \
    T to = 0;                                                                  \
    __builtin_memcpy(&to, &from,                                               \
                     sizeof to < sizeof from ? sizeof to : sizeof from);       \
    to;                                                                        \
  })

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define FMA __builtin_elementwise_fma
#define ABS __builtin_elementwise_abs
#define CONVERT __builtin_convertvector

/// A comparison with a signaling NaN is where the host and the GPU may differ.
#define QUIET(x) ((x) != (x) ? (__typeof(x))__builtin_nanf("") : (x))
/// So is the sign of the minimum of two zeros.
#define NONZERO(x) ((x) == 0 ? (__typeof(x))1 : QUIET(x))
/// C leaves a conversion undefined outside the integer's range.
#define WITHIN(x, low, high) ((x) > (low) && (x) < (high) ? (x) : 0)

#ifdef __AMDGCN__
#define EITHER(gpu, host) (gpu)
#else
#define EITHER(gpu, host) (host)
#endif

INLINE u16 roundToBf16(f32 x) {
  u32 bits = AS(u32, x);
  return EITHER(AS(u16, (__bf16)x), (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static const u32 table[8] = {2, 3, 5, 7, 11, 13, 17, 19};

/// Indexing by a run-time value puts the array in scratch memory.
#define THROUGH_SCRATCH(T, x, i, j)                                            \
  ({                                                                           \
    volatile T array[16];                                                      \
    for (u32 n = 0; n < 16; ++n)                                               \
      array[n] = (T)((x) >> n);                                                \
    array[(i) % 16] += 1;                                                      \
    (i64) array[(j) % 16];                                                     \
  })

/// Indexing a vector keeps it in registers.
INLINE u32 indexRegisters(u32 x, u32 i, u32 j) {
  u32x16 v =
      x * (u32x16){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  v[i % 16] = ~x;
  return v[j % 16];
}

/// Has loops and branches whose course depends on the lane.
__attribute__((noinline)) static u32 countCollatzSteps(u32 n) {
  u32 steps = 0;
  for (; n > 1 && steps < 40; ++steps)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

/// Reads through a pointer whose address space is not known.
__attribute__((noinline)) static u64 readAnywhere(const volatile u64 *p) {
  return *p;
}

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
#else
#define GLOBAL
#endif

/// Runs one operation on element `i`. `in` is [operation][3][count], and `out`
/// is [operation][count].
INLINE void evaluate(const GLOBAL u64 *restrict in, GLOBAL u64 *restrict out,
                     u32 operation, u32 i, u32 count) {
  in += 3 * count * operation + i;
  out += count * operation + i;
  u64 x = in[0], y = in[count], z = in[2 * count];
  switch (operation) {
#define OP(Result, T, ...)                                                     \
  case __COUNTER__: {                                                          \
    T a = AS(T, x), b = AS(T, y), c = AS(T, z);                                \
    Result result = (__VA_ARGS__);                                             \
    *out = AS(u64, result);                                                    \
    return;                                                                    \
  }
#include "operations.def"
  }
}

#ifdef __AMDGCN__
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected"))) void

KERNEL divergent(const GLOBAL u64 *restrict in, GLOBAL u64 *restrict out,
                 u32 count) {
  evaluate(in, out, __builtin_amdgcn_workgroup_id_y(),
           64 * __builtin_amdgcn_workgroup_id_x() +
               __builtin_amdgcn_workitem_id_x(),
           count);
}

KERNEL uniform(const GLOBAL u64 *restrict in, GLOBAL u64 *restrict out,
               u32 count) {
  evaluate(in, out, __builtin_amdgcn_workgroup_id_y(),
           __builtin_amdgcn_workgroup_id_x(), count);
}
#else
void reference(const u64 *in, u64 *out, u32 operations, u32 count) {
  for (u32 operation = 0; operation < operations; ++operation)
    for (u32 i = 0; i < count; ++i)
      evaluate(in, out, operation, i, count);
}
#endif
