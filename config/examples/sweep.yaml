# One mixture at four corruption rates, and a figure that compares them.
trials: 10
experiments:
  - name: noise
    data: {kind: gmm, d: 200, n: 150, k: 3, r: 0.5, sigma: 2}
    lambdas: {l2: auto, linf: auto}
    sweep: {c: [0, 0.2, 0.4, 0.6]}
