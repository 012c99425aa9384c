# The best error of each penalty over label noise c and correlation r, from theory alone.
experiments:
  - name: phases
    data: {kind: gmm, d: 750, n: 500, k: 5}
    simulate: false
    sweep:
      c: [0, 0.08, 0.16, 0.24, 0.32, 0.4, 0.48, 0.56, 0.64, 0.72]
      r: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]
