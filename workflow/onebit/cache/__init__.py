"""The cache: the keys of its files, their HDF5 layout, and who uses them."""
