pto_tablegen(PTOGPUPassIncGen Passes.td Passes.h.inc "-gen-pass-decls -name PTOGPU")
