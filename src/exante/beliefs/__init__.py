"""Gaussian updating and choice: the solvers and their kernels."""
