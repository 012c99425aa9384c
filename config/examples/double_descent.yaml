# The error against n. With little ridge it peaks at n = d; at the best λ it only falls.
trials: 10
experiments:
  - name: descent
    data: {kind: gmm, d: 200, k: 3, r: 0.5, c: 0.2, sigma: 3}
    lambdas: {l2: [0.1, 100, 1000, 5000, 30000]}
    sweep: {n: [50, 80, 110, 140, 170, 190, 200, 210, 230, 270, 330, 420, 600]}
    cross_check: false
