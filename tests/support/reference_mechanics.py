"""The four mechanics models solved by SciPy, sharing no code with the product."""

import functools

import numpy as np
from scipy.integrate import solve_ivp

FORCE_TIMES = np.array([0, 10, 20, 35, 80, 100, 200]) * 1e-3
FORCE_VALUES = np.array([0, 0, 80, 400, 400, 0, 0], float)

MA, MB, MC = 0.484, 0.224, 0.174
KR, PR, KC, PC, L2, PLAY = 375.0, 38e-3, 5800.0, 23.2e-3, 3.8e-3, 0.5e-3
G1, G2, G3, G4 = (5e7, 3000), (2e6, 600), (3.4e5, 600), (1.3e6, 600)


def gap(kind, s, rate):
    f = -kind[0] * s
    return f + min(max(-kind[1] * rate, -f), f) if s < 0 else 0.0


def accelerations(model, t, xa, xb, y, va, vb, vy):
    roof = 12.5e-3 if model == 4 else 12e-3
    force = float(np.interp(t, FORCE_TIMES, FORCE_VALUES))
    z = L2 + y - xb
    fc = KC * (PC + z) - gap(G2, z, vy - vb)
    springs = KR * (PR + roof - xb) + fc
    if model < 3:
        return [(springs - force) / (MA + MB)] * 2 + [-fc / MC]
    contact = (gap(G2, y, vy) - fc) / MC
    if model == 3:
        total = springs - force + gap(G1, xa, va) - gap(G3, roof - xb, -vb)
        return [total / (MA + MB)] * 2 + [contact]
    link = gap(G4, PLAY + xa - xb, va - vb) - gap(G4, PLAY + xb - xa, vb - va)
    on_bridge = springs - gap(G2, roof - xb, -vb) - link
    return [(gap(G1, xa, va) + link - force) / MA, on_bridge / MB, contact]


@functools.cache
def solve(model):
    """Times every 100 µs, and the anchor, bridge and contact positions."""
    times = np.arange(2001) / 1e4
    roof = 12.5e-3 if model == 4 else 12e-3
    xb = roof + {3: KR * PR / (KR + G3[0]), 4: KR * PR / (KR + G2[0])}.get(model, 0.0)
    state = np.array([xb - PLAY * (model == 4), xb, xb - KC * PC / (KC + G2[0]) - L2, 0, 0, 0])
    e = 0.458 * (model == 2)
    # Coordinates, limit, direction away from the stop, restitution.
    stops = [([0, 1], 0, 1, e), ([0, 1], roof, -1, e), ([2], 0, 1, 0.5 * (model == 2))]
    stops = [*stops, ([2], roof - L2, -1, 0)] if model < 3 else []

    def rates(t, s):
        s = s.tolist()  # Plain floats are faster than NumPy's.
        a = np.array(accelerations(model, t, *s))
        for bodies, limit, away, _ in stops:
            if s[bodies[0]] == limit and s[3 + bodies[0]] == 0 and away * a[bodies[0]] < 0:
                a[bodies] = 0
        return s[3:] + a.tolist()

    def crossing(bodies, limit, away, _):
        def event(t, s):
            return away * (s[bodies[0]] - limit) + 1e-12

        event.terminal, event.direction = True, -1
        return event

    rows, now = [], 0.0
    events = [crossing(*stop) for stop in stops]
    while now < 0.2:
        part = solve_ivp(
            rates, (now, 0.2), state, rtol=1e-8, atol=1e-11, max_step=5e-5, events=events,
            dense_output=True,
        )  # fmt: skip
        rows += [part.sol(t)[:3] for t in times[len(rows) :] if t <= part.t[-1]]
        now, state = part.t[-1], part.y[:, -1].copy()
        for (bodies, limit, _, restitution), hits in zip(stops, part.t_events or (), strict=True):
            if len(hits):
                rebound = -restitution * state[3 + bodies[0]]
                state[bodies] = limit
                state[[3 + body for body in bodies]] = rebound * (abs(rebound) >= 1e-3)
    return times, np.array(rows)
