pto_tablegen(PTOTransformsIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name PTO")
