pto_add_tool(pto-lsp-server pto-lsp-server.cpp LINK PTOTools)
