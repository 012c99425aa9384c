# Unequal classes with correlated features. Wrong labels go one way, towards the commonest class.
experiments:
  - name: lopsided
    data:
      kind: gmm
      d: 300
      n: 400
      k: 3
      r: 0.6
      sigma: [2, 2, 3]
      spectrum: 1
      priors: [0.6, 0.3, 0.1]
      transition: [[1, 0, 0], [0.2, 0.8, 0], [0.3, 0, 0.7]]
    bits: [1, ternary, 2, 4]
