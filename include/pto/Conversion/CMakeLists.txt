pto_tablegen(PTOConversionPassIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name PTOConversion")
