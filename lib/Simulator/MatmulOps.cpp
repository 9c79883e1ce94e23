//===- MatmulOps.cpp - Matrix products ------------------------------------===//

#include "pto/Dialect/PTO/IR/MatmulOps.h"

#include "Interpreter.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

static constexpr int64_t kScaleGroup = 32;

namespace {
/// Numbers in rows that are padded with zeros to whole vectors.
template <typename T>
class Matrix {
public:
  typedef T Vector __attribute__((vector_size(16)));
  static constexpr int64_t kLanes = sizeof(Vector) / sizeof(T);

  Matrix(int64_t rows, int64_t cols)
      : pitch(llvm::alignTo(cols, kLanes)), values(rows * pitch) {}

  T &at(int64_t row, int64_t col) { return values[row * pitch + col]; }

  /// Adds `factor` times a row of `other`, which is as wide, to `row`.
  void addScaledRow(int64_t row, T factor, const Matrix &other,
                    int64_t otherRow) {
    T *to = values.data() + row * pitch;
    const T *from = other.values.data() + otherRow * pitch;
    for (int64_t col = 0, end = pitch; col < end; col += kLanes) {
      Vector sum, term;
      std::memcpy(&sum, to + col, sizeof(Vector));
      std::memcpy(&term, from + col, sizeof(Vector));
      sum += term * factor;
      std::memcpy(to + col, &sum, sizeof(Vector));
    }
  }

private:
  int64_t pitch;
  std::vector<T> values;
};

/// One matmul, with its tiles as they were when it was issued. Sums are `T`:
/// `float`, or `uint32_t` so that integers wrap.
class Product {
public:
  Product(Interpreter &in, MatmulOpInterface op)
      : lhs(in.getTile(op.getLhs())), rhs(in.getTile(op.getRhs())),
        dst(in.getTile(op.getDst())), m(std::min(lhs.valid[0], dst.valid[0])),
        n(std::min(rhs.valid[1], dst.valid[1])),
        k(std::min(lhs.valid[1] * getPacking(lhs),
                   rhs.type.getRows() * getPacking(rhs))) {
    auto getOptional = [&](Value tile) {
      return tile ? std::optional(in.getTile(tile)) : std::nullopt;
    };
    lhsScale = getOptional(op.getLhsScale());
    rhsScale = getOptional(op.getRhsScale());
    acc = getOptional(op.getAcc());
    bias = getOptional(op.getBias());
  }

  uint64_t getMultiplyAdds() const { return m * n * k; }

  void operator()() const {
    if (dst.type.getElementType().isInteger())
      run<uint32_t>();
    else
      run<float>();
  }

  /// An element depends on a row of what is on the left, a column of what is on
  /// the right, and its addend.
  void passMarks(Interpreter &in, Operation *op) const {
    auto count = [&](int64_t unit) { return llvm::divideCeilSigned(k, unit); };
    SmallVector<Patch, 6> srcs = {lhs.getPatch(m, count(getPacking(lhs))),
                                  rhs.getPatch(count(getPacking(rhs)), n)};
    if (lhsScale)
      srcs.append({lhsScale->getPatch(m, count(kScaleGroup)),
                   rhsScale->getPatch(count(kScaleGroup), n)});
    size_t numFactors = srcs.size();
    if (acc || bias)
      srcs.push_back(acc ? acc->getPatch(m, n) : bias->getPatch(1, n));

    std::vector<bool> rows, cols;
    auto findLines = [&](ArrayRef<Grid> factors) {
      rows.resize(m);
      cols.resize(n);
      for (auto [index, marks] : llvm::enumerate(factors))
        for (auto [at, mark] : llvm::enumerate(marks.elements))
          if (mark)
            (index % 2 ? cols[at % marks.cols] : rows[at / marks.cols]) = true;
    };
    in.passMarks(op, srcs, dst.getPatch(m, n),
                 [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
                   if (rows.empty())
                     findLines(marks.take_front(numFactors));
                   return kMarked *
                          (rows[r] || cols[c] ||
                           ((acc || bias) && marks.back().at(acc ? r : 0, c)));
                 });
  }

private:
  static int64_t getPacking(const Tile &tile) {
    return isa<F4E2M1x2Type>(tile.type.getElementType()) ? 2 : 1;
  }

  static float decodeFloat4(Bits nibble) {
    constexpr float kMagnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    return nibble & 8 ? -kMagnitudes[nibble & 7] : kMagnitudes[nibble & 7];
  }

  static Matrix<double> readScales(const Tile &tile, int64_t rows,
                                   int64_t cols) {
    Grid grid = tile.getPatch(rows, cols).read();
    Matrix<double> scales(rows, cols);
    for (int64_t r = 0; r < rows; ++r)
      for (int64_t c = 0; c < cols; ++c)
        scales.at(r, c) = grid.at(r, c) == 255
                              ? NAN
                              : std::ldexp(1.0, int(grid.at(r, c)) - 127);
    return scales;
  }

  /// `kDim` is the dimension along which pairs of 4-bit floats run.
  template <typename T>
  static Matrix<T> readFactor(const Tile &tile, int64_t rows, int64_t cols,
                              unsigned kDim) {
    Grid grid = tile.getPatch(rows, cols).read();
    Format format(tile.type.getElementType());
    bool isPacked = getPacking(tile) == 2;
    Matrix<T> matrix(rows, cols);
    for (int64_t r = 0; r < rows; ++r) {
      for (int64_t c = 0; c < cols; ++c) {
        if (isPacked)
          matrix.at(r, c) =
              decodeFloat4(kDim == 0 ? grid.at(r / 2, c) >> r % 2 * 4
                                     : grid.at(r, c / 2) >> c % 2 * 4);
        else if (format.isFloat())
          matrix.at(r, c) = format.toFloat(grid.at(r, c));
        else
          matrix.at(r, c) = format.toInteger(grid.at(r, c));
      }
    }
    return matrix;
  }

  template <typename T>
  Matrix<T> readAddend() const {
    Matrix<T> sums(m, n);
    if (!acc && !bias)
      return sums;
    const Tile &tile = acc ? *acc : *bias;
    Grid grid = tile.getPatch(acc ? m : 1, n).read();
    Format from(tile.type.getElementType()), to(dst.type.getElementType());
    if (bias)
      for (Bits &bits : grid.elements)
        bits = to.convert(from, bits);
    for (int64_t r = 0; r < m; ++r)
      for (int64_t c = 0; c < n; ++c)
        sums.at(r, c) = llvm::bit_cast<T>(uint32_t(grid.at(acc ? r : 0, c)));
    return sums;
  }

  /// Scales each group's sum, since a scaled factor alone could overflow.
  void addScaled(Matrix<float> &sums, Matrix<float> &left,
                 const Matrix<float> &right) const {
    int64_t groups = llvm::divideCeil(k, kScaleGroup);
    Matrix<double> leftScales = readScales(*lhsScale, m, groups);
    Matrix<double> rightScales = readScales(*rhsScale, groups, n);
    Matrix<float> partial(1, n);
    for (int64_t r = 0; r < m; ++r) {
      for (int64_t group = 0; group < groups; ++group) {
        for (int64_t i = group * kScaleGroup,
                     end = std::min(k, i + kScaleGroup);
             i < end; ++i)
          partial.addScaledRow(0, left.at(r, i), right, i);
        for (int64_t c = 0; c < n; ++c)
          sums.at(r, c) += std::exchange(partial.at(0, c), 0) *
                           leftScales.at(r, group) * rightScales.at(group, c);
      }
    }
  }

  template <typename T>
  void run() const {
    Matrix<T> left = readFactor<T>(lhs, m, k, /*kDim=*/1);
    Matrix<T> right = readFactor<T>(rhs, k, n, /*kDim=*/0);
    Matrix<T> sums = readAddend<T>();
    if (!lhsScale) {
      for (int64_t r = 0; r < m; ++r)
        for (int64_t i = 0; i < k; ++i)
          sums.addScaledRow(r, left.at(r, i), right, i);
    } else if constexpr (std::is_same_v<T, float>) {
      addScaled(sums, left, right);
    }
    Grid result(m, n);
    for (int64_t r = 0; r < m; ++r)
      for (int64_t c = 0; c < n; ++c)
        result.at(r, c) = llvm::bit_cast<uint32_t>(sums.at(r, c));
    dst.getPatch(m, n).write(result);
  }

  Tile lhs, rhs, dst;
  std::optional<Tile> lhsScale, rhsScale, acc, bias;
  int64_t m, n, k;
};
} // namespace

static LogicalResult execute(Interpreter &in, MatmulOpInterface op) {
  Product product(in, op);
  return in.issue(
      op,
      [&](MutableArrayRef<Patch>) -> Work {
        product.passMarks(in, op);
        return product;
      },
      product.getMultiplyAdds());
}

static LogicalResult execute(Interpreter &, TGetScaleAddrOp) {
  return success();
}

Handler sim::findMatmulHandler(Operation *op) {
  return selectHandler<MatmulOpInterface, TGetScaleAddrOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
