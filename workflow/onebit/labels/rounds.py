import numpy as np
from onebit.labels.ridge import Ridge

O = dict(rounds=5, relam=(0,1,), loo=True, bias=1.0, general=True, lda=1.0)

def uniform(k, c):
    return np.where(np.eye(k), 1 - c, c / (k - 1))

def choose(ridge, R, Y):
    S = ridge.left_out_scores(R, slice(None))
    S = S - S.mean(axis=1, keepdims=True)
    C = S.mT @ S
    B = S.mT @ Y
    C += (1e-9 * np.trace(C, axis1=1, axis2=2)[:, None, None] + 1e-300) * np.eye(Y.shape[1])
    return int(np.argmax(np.sum(B * np.linalg.solve(C, B), axis=(1, 2))))

def lda(S, R):
    n, k = R.shape
    S = S - S.mean(axis=0)
    counts = R.sum(axis=0) + 1
    M = R.T @ S / counts[:, None]
    C = (S.T @ S - (M.T * counts) @ M) / n
    C += (1e-3 * np.trace(C) / k + 1e-300) * np.eye(k)
    P = np.linalg.inv(C)
    SP = S @ P
    sm = SP @ M.T
    ss = np.sum(SP * S, axis=1, keepdims=True)
    mm = np.sum(M @ P * M, axis=1)
    dist = ss - 2 * sm + mm
    if O["loo"]:
        a = R / counts
        return ((sm - a * ss) / (1 - a) - (mm - 2 * a * sm + a * a * ss) / (1 - a) ** 2 / 2)
    return -dist / 2

def softmax(Z):
    E = np.exp(Z - Z.max(axis=1, keepdims=True))
    return E / E.sum(axis=1, keepdims=True)

def calibrate(D, y, theta, counts=None, strength=1.0):
    n, k = D.shape
    if counts is None:
        counts = np.zeros((k, k))
    tot = counts.sum(axis=1, keepdims=True) + strength
    dT = (strength * (uniform(k, 1) - np.eye(k)) / tot).T[y]
    top = (k - 1) / k
    prec = np.r_[0.5, 0.1, np.full(k, 0.1 * O["bias"])]
    def ev(t):
        s = 1 / (1 + np.exp(-t[1]))
        T = (counts + strength * uniform(k, top * s)) / tot
        P = softmax(np.exp(t[0]) * D + t[2:])
        J = P * T.T[y]
        L = J.sum(axis=1)
        return np.log(L).sum() - prec @ t**2 / 2, P, J / L[:, None], L, s, T
    cur = ev(theta)
    for it in range(20):
        f, P, R, L, s, T = cur
        G = np.column_stack([np.exp(theta[0]) * np.sum((R - P) * D, axis=1), top * s * (1 - s) * np.sum(P * dT, axis=1) / L, R - P])
        g = G.sum(axis=0) - prec * theta
        step = np.linalg.solve(G.T @ G + np.diag(prec), g)
        if g @ step < 0.1:
            break
        step /= max(1, np.abs(step[:2]).max())
        for h in range(8):
            new = ev(theta + step)
            if new[0] > f:
                theta = theta + step
                cur = new
                break
            step /= 2
        else:
            break
    return theta, cur

def run(ridge, y, k):
    Y = np.eye(k)[y]
    R = Y
    theta = np.r_[0.0, -1.0, np.zeros(k)]
    theta[2:] = np.log((Y.sum(0) + 1) / len(y) * k)
    for t in range(O["rounds"]):
        if t in O["relam"]:
            at = choose(ridge, R, Y)
        D = lda(ridge.left_out_scores(R, at), R)
        theta, (f, P, R, L, s, T) = calibrate(D, y, theta)
    return R, T
