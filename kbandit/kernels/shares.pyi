"""Only other kernels call this module, through shares.pxd."""
