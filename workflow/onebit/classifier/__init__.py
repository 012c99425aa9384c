"""Small classifiers of real data: their training, and the file that stores one."""
