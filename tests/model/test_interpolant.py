import math
from fractions import Fraction as F
from itertools import permutations
from random import Random

import pytest

from lastiterate import ConvexHull, Interpolant, MaxAffine, Quadratic, Vector, sqrt, squared_norm
from lastiterate.checking.encoding import decode, encode
from lastiterate.errors import InputError


def scattered(seed, count, dimension=3):
    random = Random(seed)
    return [Vector(F(random.randint(-12, 12), 4) for _ in range(dimension)) for _ in range(count)]


def fitted(f, points, **constants):
    points = [f.nearest_minimiser(points[0]), *points]
    return Interpolant(points, map(f.gap, points), map(f.subgradient, points), **constants)


@pytest.mark.parametrize("mu", [F(1, 2), F(0), F(-1), F(-4)])
@pytest.mark.parametrize("seed", range(3))
def test_it_fits_its_data_and_is_in_its_class_everywhere_else(mu, seed):
    bowl, given = Quadratic([1, 2, 3]), scattered(seed, 6)
    f = fitted(bowl, given, smoothness=4, strong_convexity=mu)
    assert [(f.gap(x), f.subgradient(x)) for x in given] == [
        (bowl.gap(x), bowl.subgradient(x)) for x in given
    ]
    others = [*scattered(seed + 10, 8), given[0] * sqrt(2), f.nearest_minimiser(given[0])]
    data = [(x, f.gap(x), f.subgradient(x)) for x in others]
    assert [gap > 0 for _, gap, _ in data] == [True] * 9 + [False]
    for (x, fx, gx), (y, fy, gy) in permutations(data, 2):
        excess = squared_norm(gx - gy - mu * (x - y)) / (2 * (4 - mu))
        assert fx >= fy + gy @ (x - y) + mu * squared_norm(x - y) / 2 + excess


def test_without_smoothness_it_is_the_maximum_of_its_planes():
    f = Interpolant([[0, 0], [3, 0], [0, -2]], [0, 2, 1], [[0, 0], [1, 0], [0, -2]])
    planes = MaxAffine([[0, 0], [1, 0], [0, -2]], [0, -1, -3])
    assert (f.lipschitz, f.smoothness) == (2, math.inf)
    for x in scattered(0, 20, 2):
        assert (f.gap(x), f.nearest_minimiser(x)) == (planes.gap(x), planes.nearest_minimiser(x))
    assert decode(encode(f), "f") == f


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"smoothness": "1/4"}, "no function with these constants"),
        ({"gaps": [0, 4]}, "no function with these constants"),
        ({"gaps": [1, "7/2"]}, "must have the gap 0"),
        ({"gaps": [0, "1/2"]}, "one paraboloid|one minimiser"),
        ({"gaps": [0]}, "as many gaps"),
        ({"strong_convexity": 1}, "outside"),
        ({"smoothness": "inf", "lipschitz": "1/2"}, "less than a slope"),
        ({"domain": [0, 5]}, "neither the whole space"),
        ({"domain": ConvexHull([[0, 0], [3, 0]])}, "one minimiser"),
    ],
)
def test_data_that_do_not_fit_are_refused(changes, message):
    huber = Interpolant([[0, 0], [3, 0]], [0, "5/2"], [[0, 0], [1, 0]], smoothness=1)
    with pytest.raises(InputError, match=message):
        huber.replace(**changes)


@pytest.mark.parametrize("seed", range(6))
def test_a_projection_onto_a_hull_makes_an_obtuse_angle_with_every_corner(seed):
    corners = scattered(seed, 3 + 2 * seed)
    hull = ConvexHull([*corners, corners[0], (corners[0] + corners[1]) / 2])
    assert sum(corners) / len(corners) in hull
    for x in scattered(seed + 10, 8):
        nearest = hull.project(x)
        assert max((x - nearest) @ (corner - nearest) for corner in corners) == 0
        assert nearest in hull
