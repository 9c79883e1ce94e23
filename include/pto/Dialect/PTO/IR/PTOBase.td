//===- PTOBase.td - The pto dialect ---------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOBASE_TD
#define PTO_DIALECT_PTO_IR_PTOBASE_TD

include "mlir/IR/OpBase.td"

def PTO_Dialect : Dialect {
  let name = "pto";
  let cppNamespace = "::mlir::pto";
  let summary = "Tile and vector programs that run on asynchronous pipes";
  let description = [{
    A PTO program moves tiles between global memory (GM) and on-chip buffers
    and computes on them. Each data op runs on one pipe. A pipe runs its ops in
    program order, and ops on different pipes are ordered only by flags, events,
    `pto.tsync` and `pto.barrier`.

    These rules hold for every op unless it says otherwise.

    **Regions.** A tile op computes each element of its destination's valid
    region and leaves all other bytes alone. It reads all of its sources before
    it writes, so they may overlap the destination in any way. Reading a source
    outside its valid region, or bytes that were never written, gives an
    unspecified but ordinary value. A `tmp` operand is scratch space: it counts
    as written, and holds unspecified values afterwards.

    **Floats.** Arithmetic is done in f32 and rounded once to the element type,
    to nearest even. Maximum and minimum propagate NaN and put -0 below +0.
    Addition, subtraction, multiplication, division and square root are
    correctly rounded in f32. The logarithm, the reciprocal and the reciprocal
    square root are within 3 units in the last place of f32, and `exp(x)` is
    within `5 + 1.25 * abs(x)`. That holds for all arguments, subnormals
    included.

    **Integers.** `iN` and `siN` elements are signed and `uiN` are unsigned.
    Arithmetic wraps. Division rounds toward zero, and dividing by zero gives
    zero. A shift count is unsigned, and a count of the element width or more
    shifts every bit out. Right shifts of signed elements copy the sign.

    **Scalars.** A scalar operand is first converted to the element type it is
    combined with: a float is rounded to nearest even, and an integer is
    sign-extended or truncated.

    **Conversions.** Rounding is to nearest even unless a mode is given.
    Float to integer always saturates, and NaN gives 0. Integer to integer
    saturates unless saturation is `OFF`, when it wraps. A float that overflows
    becomes infinity, or NaN in a type that has no infinity; with saturation
    `ON`, it and infinity become the largest finite value of that sign.

    **Masks.** Where a vector op's optional mask is inactive, the result is
    zero.

    **Attributes.** One with a dialect's prefix, such as `pto.line`, is carried
    along. Verifying, compiling and running refuse any other that the op does
    not have.
  }];

  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 0;
  let useDefaultTypePrinterParser = 0;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kTargetArchAttrName =
        "pto.target_arch";
    static constexpr ::llvm::StringLiteral kDeviceSpecAttrName =
        "pto.device-spec";
    static constexpr ::llvm::StringLiteral kKernelKindAttrName =
        "pto.kernel_kind";

    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attr,
                        ::mlir::DialectAsmPrinter &printer) const override;
    ::mlir::Type parseType(::mlir::DialectAsmParser &parser) const override;
    void printType(::mlir::Type type,
                   ::mlir::DialectAsmPrinter &printer) const override;

    /// Reads the other spellings of ops, and diagnoses unknown names.
    std::optional<ParseOpHook>
    getParseOperationHook(::llvm::StringRef opName) const override;

  private:
    // Each is defined beside its generated code, which compiles slowly.
    void registerAttributes();
    void registerTypes();
    void registerBlockScaleOps();
    void registerCrossCoreOps();
    void registerElementwiseOps();
    void registerGlobalOps();
    void registerMatmulOps();
    void registerPermuteOps();
    void registerPrintOps();
    void registerQuantOps();
    void registerSyncOps();
    void registerTileOps();
    void registerVectorOps();
    void registerViewOps();
  }];
}

class PTO_Op<string mnemonic, list<Trait> traits = []>
    : Op<PTO_Dialect, mnemonic, traits>;

#endif // PTO_DIALECT_PTO_IR_PTOBASE_TD
