"""The eleven kernels of an MXFP4 decoder layer."""
