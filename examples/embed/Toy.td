//===- Toy.td - A dialect that pto knows nothing of -----------------------===//

include "pto/Dialect/PTO/IR/PTOTypes.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
}

def Toy_SquareOp : Op<Toy_Dialect, "square"> {
  let summary = "Squares each element of a tile";
  let arguments = (ins PTO_Tile:$src, PTO_Tile:$dst);
  let assemblyFormat = [{
    $src `into` $dst attr-dict `:` qualified(type($src)) `,` qualified(type($dst))
  }];
}
