# Compress a classifier of a table. flowers.csv is made up, by make_flowers.py.
experiments:
  - name: flowers
    data: {kind: table, train: flowers.csv, label: species}
