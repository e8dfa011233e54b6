"""Finds the class, light and turn that explain a photo best."""

from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.measurement import Reading, smallness
from sidelight.models.hemisphere.response import slant_terms, tilt_terms

HYP = np.array([(1, 0, 0.01, 0), (1, 0, 1, 0), (1, 1, 1, 0)], np.float32)
WIN = 1.0
NU = 10.0
TEMPER = 8.0
TILTS, TURNS = np.arange(0, 360, 10.0), np.arange(0, 360, 5.0)
M = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 6, -6])
FINAL = 4


@dataclass(frozen=True)
class Match:
    best: int
    probabilities: Floats
    tilt: float | None
    slant: float | None
    turn: float | None
    known: bool
    debug: object


def turn_terms(turns):
    return np.cos(np.radians(turns)[..., None] * M + np.pi / 2 * (M < 0)).astype(np.float32)


def harmonics(x, order):
    quarter = x.copy()
    quarter[order > 0] = (x[order > 0].view(np.complex64) * np.complex64(-1j)).view(np.float32)
    return np.where(M[:, None] < 0, quarter, x) * (np.abs(M)[:, None] == order)


def quadratic(form: Form, rows: Floats, area: float, classes: Ints, shares: Floats):
    extra = np.maximum(smallness(area) - form.smallness[classes], 0).astype(np.float32)
    shares = shares.copy()
    shares[:, 3] = WIN * extra
    variances, factors = form.noise.of(classes, shares)
    responses = form.responses[classes]
    responses[:, 0] += extra[:, None] * form.shifts[classes] - rows[0]
    stack = np.concatenate([factors, responses, np.broadcast_to(-rows[1:], (len(classes), *rows[1:].shape))], axis=1)
    stack /= np.sqrt(variances)[:, None]
    gram = (stack @ stack.transpose(0, 2, 1)).astype(float)
    r = factors.shape[1]
    inner = gram[:, :r, :r] + np.eye(r)
    q = gram[:, r:, r:] - gram[:, r:, :r] @ np.linalg.solve(inner, gram[:, :r, r:])
    return q.astype(np.float32), np.log(variances).sum(axis=1) + np.linalg.slogdet(inner)[1]


def misfits(q, tilts, slants, turns):
    t = q.shape[-1] - len(M) + 1
    b = (tilt_terms(tilts)[:, None] * slant_terms(slants)[..., None, :, :])[..., :t].astype(np.float32)
    b = b.reshape(*b.shape[:-3], -1, t)
    h = turn_terms(turns)[:, 1:]
    bq = b @ q[..., :t, :]
    f = (bq[..., :t] * b).sum(-1)[..., None] + 2 * bq[..., t:] @ h.T + ((h @ q[..., t:, t:]) * h).sum(-1)[..., None, :]
    return np.maximum(f, 0).reshape(*f.shape[:-2], len(tilts), -1, len(turns))


def match(form: Form, reading: Reading) -> Match:
    x = form.whiten(reading.values)
    D = len(x)
    rows = harmonics(x, form.order)
    zero = form.order == 0
    n0 = zero.sum()
    W = form.responses[:, :, :n0]
    v = (HYP[2] @ form.noise.variances)[:, :n0]
    if W.shape[1] > 1:
        b = slant_terms(np.linspace(*form.slants.T, 6).T)[..., :4].astype(np.float32)
        pred = b @ W[:, :4]
    else:
        pred = W
    d = (np.square(pred - x[:n0]) / v[:, None]).sum(-1).min(1)
    top = np.argsort((n0 + NU) * np.log(NU + d) + np.log(v).sum(1))[:FINAL]
    classes, hyp = np.repeat(top, 3), np.tile(np.arange(3), len(top))
    q, logdet = quadratic(form, rows, reading.area, classes, HYP[hyp])
    slants = np.linspace(*form.slants[classes].T, 8).T
    f = misfits(q, TILTS, slants, TURNS)
    f[hyp < 2, ..., 1:] = np.inf
    least = f.reshape(len(f), -1).min(1)
    cost = (D + NU) * np.log(NU + least) + logdet
    k = cost.argmin()
    p = np.zeros(len(form.responses))
    np.add.at(p, classes, np.exp((cost[k] - cost) / 2 / TEMPER))
    i, j, t = np.unravel_index(f[k].argmin(), f[k].shape)
    c = classes[k]
    tilts, sl = TILTS[i] + np.arange(-8, 9.0), np.clip(slants[k, j] + np.arange(-8, 9.0), *form.slants[c])
    turns = TURNS[t] + (np.arange(-4, 5.0) if hyp[k] == 2 else np.zeros(1))
    g = misfits(q[k], tilts, sl, turns)
    i, j, t = np.unravel_index(g.argmin(), g.shape)
    return Match(
        int(c),
        p / p.sum(),
        float((tilts[i] + turns[t]) % 360) if form.tells_tilt[c] else None,
        float(sl[j]) if form.tells_slant[c] else None,
        float(turns[t] % 360),
        bool(g.min() < 3 * D),
        (hyp[k], least[hyp == 0][k // 3] / D, least[hyp == 1][k // 3] / D, least[hyp == 2][k // 3] / D, top, cost),
    )
