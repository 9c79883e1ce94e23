//===- PrintOps.td - Printing ---------------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PRINTOPS_TD
#define PTO_DIALECT_PTO_IR_PRINTOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

class PTO_PrintingOp<string mnemonic, list<Trait> traits = []>
    : PTO_Op<mnemonic, !listconcat(traits,
        [PipeOpInterface, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>])> {
  let results = (outs Optional<PTO_Event>:$event);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def PTO_TPrintOp : PTO_PrintingOp<"tprint",
    [DeclareOpInterfaceMethods<FootprintOpInterface>]> {
  let summary = "Prints a tile on the simulator";
  let description = [{
    Prints a line that names the op, the block and the tile, and then each row
    of the valid region of a `vec`, `mat` or `acc` tile. Floats, 4-bit floats and
    scales are shown by value, with the digits that tell two f32 apart.

    The simulator prints in program order, one block after another. For a GPU,
    the compiler warns and leaves the op out.

    ```mlir
    pto.tprint ins(%t : !tile)
    ```

    **Pipe:** V from `vec`, MTE1 from `mat`, and FIX from `acc`. **Ordering:** an
    event, a flag or `pto.tsync` must order it against ops on other pipes that
    write what it reads.
  }];
  let arguments = (ins PTO_Tile:$src, Variadic<PTO_Event>:$waitedEvents);
  let extraClassDeclaration = "Pipe getPipe();";
}

def PTO_PrintOp : PTO_PrintingOp<"print"> {
  let summary = "Prints a scalar on the simulator";
  let description = [{
    Prints as C's `printf` does, when and where `pto.tprint` would. The format
    has at most one conversion: `d`, `i`, `u`, `o`, `x` or `X` for an integer,
    and `a`, `e`, `f`, `g` or their capitals for a float. Its width and precision
    are numbers below 1,000. A length such as `ll` is ignored, since the value
    has a type.

    ```mlir
    pto.print ins("n = %d\n", %n : i32)
    ```

    **Pipe:** S. **Ordering:** none, since it touches no memory.
  }];
  let arguments = (ins StrAttr:$format, PTO_Scalar:$value,
                       Variadic<PTO_Event>:$waitedEvents);
  let extraClassDeclaration = [{
    Pipe getPipe() { return Pipe::S; }
    PrintFormat getParsedFormat();
  }];
}

#endif // PTO_DIALECT_PTO_IR_PRINTOPS_TD
