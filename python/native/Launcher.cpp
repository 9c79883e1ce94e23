//===- Launcher.cpp - A tool whose code is in the package's library -------===//

int PTO_ENTRY(int argc, char **argv);

int main(int argc, char **argv) { return PTO_ENTRY(argc, argv); }
