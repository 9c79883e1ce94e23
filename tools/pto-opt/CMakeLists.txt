pto_add_tool(pto-opt pto-opt.cpp LINK PTOTools)
