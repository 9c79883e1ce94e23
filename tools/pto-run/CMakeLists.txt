pto_add_tool(pto-run pto-run.cpp LINK PTOTools)
