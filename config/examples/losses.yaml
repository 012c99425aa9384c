# Does the loss matter under wrong labels? Least squares beside the logistic loss.
trials: 10
experiments:
  - name: losses
    data: {kind: gmm, d: 200, n: 200, k: 3, r: 0.5, sigma: 2}
    sweep:
      c: [0, 0.2, 0.4]
      loss: [squares, logistic]
