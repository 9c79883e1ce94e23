pto_add_tool(pto-compile pto-compile.cpp LINK PTOTools)
