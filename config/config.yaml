# The experiments of arXiv 2402.10474. config/README.md explains every key.
# Their parameters are in workflow/onebit/paper/experiments.py. To change one, write it beside the
# name, as in {paper: gmm_750, c: 0.1}.
# Each λ grid holds every published λ and, for l1 and linf, runs past λ_max.
solver: path
seed: 0
trials: 20

experiments:
  - name: gmm_750 # Figures 1 to 3
    data: {paper: gmm_750}
    maps: true
    lambdas:
      l2: &l2
        [1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500, 700, 1000,
         1500, 2000, 3000, 4000, 5000, 7000, 8000, 10000, 15000, 20000, 30000, 50000, 70000,
         100000, 150000, 200000, 300000, 500000, 700000, 1000000, 3000000, 10000000, 100000000,
         1000000000]
      l1: &l1_750
        [0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 4, 5, 7, 10, 12, 15, 20, 25, 30, 35, 40, 45,
         50, 55, 60, 70, 85, 100, 120, 150, 200, 250, 300, 400, 500, 600, 700, 850, 1000, 1500]
      linf: &linf
        [10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500, 700, 1000, 1200, 1500, 2000, 2500,
         3000, 4000, 5000, 6000, 7000, 8000, 10000, 15000, 20000, 25000, 30000, 35000, 40000,
         45000, 50000, 60000, 70000, 85000, 100000, 120000, 150000, 200000]

  - name: gmm_750_balanced # The model of the proofs, with exact counts
    data: {paper: gmm_750, sampling: balanced}
    lambdas: {l2: *l2, l1: *l1_750, linf: *linf}

  - name: noisier # Error against bits, where the errors are large enough to matter
    data: {paper: gmm_750, sigma: 2}
    bits: [1, ternary, 2, 4]
    store_rows: false # to save disk; each job draws them again

  - name: gmm_1200 # Figures 4a, 6ab and 7ab
    data: {paper: gmm_1200}
    lambdas:
      l2: *l2
      l1: &l1
        [0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20,
         25, 30, 35, 40, 45, 50, 55, 60, 70, 85, 100, 120, 150, 200, 250, 300, 400, 500, 700,
         1000]
      linf: *linf

  - name: gmm_600 # Figures 4b, 6cd and 7cd
    data: {paper: gmm_600}
    trials_factor: 2
    lambdas: {l2: *l2, l1: *l1, linf: *linf}

  - name: gmm_1200_clean # Figure 7ab as its caption describes it
    data: {paper: gmm_1200_clean}
    lambdas: {linf: *linf}

  - name: mnist # with independent flips
    data: {paper: mnist}
    moment_theory: true
    lambdas:
      l2: &mnist
        [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 1, 2, 3, 5, 10, 20, 30, 50, 70,
         100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 2500, 3000, 4000, 5000, 7000, 8500,
         10000, 12000, 15000, 20000, 25000, 30000, 50000]
      linf: *mnist

  - name: mnist_balanced # Figure 5, whose published curves fit exact counts of flips
    data: {paper: mnist, sampling: balanced}
    trials_factor: 2
    moment_theory: true
    lambdas: {l2: *mnist, linf: *mnist}

  - name: mnist_noise # Appendix J: does c matter? The run at c = 0.4 is the one above.
    data: {paper: mnist}
    sweep: {c: [0, 0.2, 0.4, 0.6]}
    lambdas: {l2: *mnist, linf: *mnist}

  - name: mnist_gaussian # Section 3.2: universality
    data: {paper: mnist_gaussian}
    lambdas: {l2: *mnist, linf: *mnist}

  # The theorems are limits in n, so n grows here at fixed d/n. The grids follow the λ at which
  # a given share of the weights is free.
  - &growth
    name: growth
    data: {paper: gmm_750}
    solver: path # CVXPY would take hours at these sizes, and every solve is certified anyway
    cross_check: false
    per_point: never
    store_rows: false
    sweep:
      - n: 100
        d: 150
        trials_factor: 2
        lambdas:
          l2: &ridge [10, 100, 1000, 10000, 100000, 1000000, 10000000, 1000000000]
          l1: [10, 14, 18, 22, 27, 33, 40, 50, 70, 100]
          linf: [600, 900, 1100, 1300, 1600, 2000, 3000, 4000]
      - n: 200
        d: 300
        trials_factor: 2
        lambdas:
          l2: *ridge
          l1: [14, 20, 27, 33, 40, 50, 60, 70, 100, 150]
          linf: [1700, 2500, 3200, 4000, 5000, 6000, 9000, 14000]
      - n: 400
        d: 600
        lambdas:
          l2: *ridge
          l1: [20, 28, 38, 47, 57, 70, 85, 100, 150, 250]
          linf: [5000, 7000, 9000, 11000, 14000, 17000, 30000, 55000]
      - n: 800
        d: 1200
        trials_factor: 0.5
        lambdas:
          l2: *ridge
          l1: [28, 38, 50, 65, 80, 100, 125, 160, 250, 400]
          linf: [13000, 18000, 24000, 30000, 38000, 48000, 100000, 200000]
      - n: 1600
        d: 2400
        trials_factor: 0.5
        lambdas:
          l2: *ridge
          l1: [48, 62, 80, 100, 130, 170, 230, 350, 600]
          linf: [60000, 80000, 100000, 130000, 300000, 800000]

  - <<: *growth
    name: growth_balanced
    data: {paper: gmm_750, sampling: balanced}

  # Beyond the paper: the same three solvers on recovered labels, beside the least possible error.
  - name: recovery
    data: {paper: gmm_750}
    trials_factor: 0.5
    per_point: never
    store_rows: false
    cross_check: false # it would double the time, and every solve is certified anyway
    sweep: {sigma: [2, 3, 4, 5], labels: [given, recovered]}

  - name: mnist_recovered
    data: {paper: mnist}
    labels: recovered
    lambdas: {l2: *mnist, linf: *mnist}
